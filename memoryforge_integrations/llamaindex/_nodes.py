"""Nodes as memories: the text and metadata are the memory's, and the rest of the node lies beside them."""

from typing import Any

from llama_index.core.schema import BaseNode, Document, ImageDocument, ImageNode, IndexNode, Node, TextNode

from ..core.errors import InvalidInputError
from ..core.for_adapters.documents import NewDocument, StoredDocument
from ..core.validation import json_form

SOURCE_KEY = "ref_doc_id"  # In the memory's metadata, so that a filter can find a document's nodes.

_CLASSES: dict[str, type[BaseNode]] = {
    each.class_name(): each for each in (TextNode, ImageNode, IndexNode, Node, Document, ImageDocument)
}


def document_from(node: BaseNode) -> NewDocument:
    try:
        fields = node.model_dump(mode="json", exclude={"id_", "embedding"}, fallback=json_form)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(
            f"The node {node.node_id!r} is not JSON: {error}. Nothing was stored."
        ) from None
    text, metadata = node.get_content(), fields.pop("metadata")
    fields.pop("text", None)
    if resource := fields.get("text_resource"):
        resource["text"] = None
    details: dict[str, Any] = {"class": _known_class(node).class_name(), "fields": fields}
    if node.ref_doc_id is not None:
        details["own_source"] = {SOURCE_KEY: metadata[SOURCE_KEY]} if SOURCE_KEY in metadata else {}
        metadata[SOURCE_KEY] = node.ref_doc_id
    return NewDocument(text, node.node_id, metadata, node.embedding, {"llamaindex": details})


def node_from(entry: StoredDocument) -> BaseNode:
    memory, details = entry.memory, (entry.details or {}).get("llamaindex")
    # A memory that lost its source was since written again as plain text.
    if details is None or ("own_source" in details and SOURCE_KEY not in memory.metadata):
        return TextNode(id_=memory.id, text=entry.searched_text, metadata=memory.metadata)
    metadata, fields = dict(memory.metadata), dict(details["fields"])
    if "own_source" in details:
        metadata.pop(SOURCE_KEY, None)
        metadata |= details["own_source"]
    node_class = _CLASSES[details["class"]]
    if issubclass(node_class, TextNode):
        fields["text"] = memory.text
    elif resource := fields.get("text_resource"):
        fields["text_resource"] = resource | {"text": memory.text}
    return node_class.from_dict(fields | {"id_": memory.id, "metadata": metadata})


def is_a_node(entry: StoredDocument) -> bool:
    """Whether LlamaIndex stored it."""
    return "llamaindex" in (entry.details or {})


def _known_class(node: BaseNode) -> type[BaseNode]:
    """The nearest of LlamaIndex's own classes, since stored data must not name code to import."""
    return next((each for each in type(node).__mro__ if each in _CLASSES.values()), TextNode)
