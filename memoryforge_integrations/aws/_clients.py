"""boto3 clients that back off and retry."""

import os
import threading
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, NoRegionError
from botocore.loaders import create_loader

from ..core.errors import InvalidInputError

# Bedrock's quotas are per minute, and this many attempts span about one.
_ATTEMPTS = 9

# Reading a service's model takes far longer than a call to it, so all clients share what has been read.
_models = create_loader(os.environ.get("AWS_DATA_PATH"))
_reading = threading.Lock()


def client_for(service: str, region: str | None, *, connections: int = 10) -> Any:
    retries = {"mode": "standard", "total_max_attempts": _ATTEMPTS}
    config = Config(retries=retries, connect_timeout=10, max_pool_connections=connections)
    try:
        session = (
            botocore.session.get_session()
        )  # A new one, since they are not safe to share between threads.
        session.register_component("data_loader", _models)
        with _reading:
            return session.create_client(
                service, region or os.environ.get("AWS_REGION") or None, config=config
            )
    except NoRegionError:
        raise InvalidInputError("No AWS region is set. Name one, or set AWS_REGION.") from None
    except BotoCoreError as error:
        raise InvalidInputError(f"The AWS settings cannot be used: {error}") from None
