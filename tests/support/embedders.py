"""Small, exact embedders for tests that are not about the model."""

import re
import zlib

from langchain_core.embeddings import Embeddings


class WordEmbeddings(Embeddings):
    """Texts are alike as far as they share words. Counts its calls, and can be switched off."""

    def __init__(self, size=64):
        self.size = size
        self.calls = 0
        self.down = False

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        self.calls += 1
        if self.down:
            raise ConnectionError(f"the embedding service is down, so it cannot embed {text!r}")
        vector = [0.0] * self.size
        for word in re.findall(r"\w+", text.lower()) or [text]:
            vector[zlib.crc32(word.encode()) % self.size] += 1
        return vector


class TableEmbeddings(Embeddings):
    """Looks each text's vector up."""

    def __init__(self, vectors):
        self.vectors = vectors

    def embed_documents(self, texts):
        return [self.vectors[text] for text in texts]

    def embed_query(self, text):
        return self.vectors[text]
