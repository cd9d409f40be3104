"""boto3 clients that back off and retry."""

import os
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, NoRegionError

from ..core.errors import InvalidInputError

# Bedrock's quotas are per minute, and this many attempts span about one.
_ATTEMPTS = 9


def client_for(service: str, region: str | None, *, connections: int = 10) -> Any:
    retries = {"mode": "standard", "total_max_attempts": _ATTEMPTS}
    config = Config(retries=retries, connect_timeout=10, max_pool_connections=connections)
    try:
        # A session of its own, because boto3's default one is not safe to share between threads.
        session = boto3.Session(region_name=region or os.environ.get("AWS_REGION") or None)
        return session.client(service, config=config)
    except NoRegionError:
        raise InvalidInputError("No AWS region is set. Name one, or set AWS_REGION.") from None
    except BotoCoreError as error:
        raise InvalidInputError(f"The AWS settings cannot be used: {error}") from None
