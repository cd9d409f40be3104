"""Moving memory in and out: logs, exports and copies."""
