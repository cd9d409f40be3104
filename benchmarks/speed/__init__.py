"""MemoryForge against what a user would pick instead. `make bench` runs it."""

import os

# Set before any library loads: one thread for kernels, and no telemetry.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.update(ANONYMIZED_TELEMETRY="False", HF_HUB_DISABLE_TELEMETRY="1", LANGSMITH_TRACING="false")
