"""Runs in mem0's own environment. It reads JSON lists of texts, and prints the time of each `add`.

An empty list asks for the number of rows. It is given the folder for mem0's files.
"""

import json
import os
import sys
from time import perf_counter

folder = sys.argv[1]
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder}

from mem0 import Memory  # noqa: E402 - it reads those variables on import

answers, sys.stdout = sys.stdout, sys.stderr
memory = Memory.from_config(
    {
        "vector_store": {
            "provider": "qdrant",
            "config": {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384},
        },
        "embedder": {
            "provider": "huggingface",
            "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
        },
        "llm": {"provider": "openai", "config": {"api_key": "never used, as nothing is inferred"}},
        "history_db_path": f"{folder}/history.db",
    }
)


def timed(text: str) -> float:
    start = perf_counter()
    memory.add(text, user_id="default", infer=False)
    return perf_counter() - start


for line in sys.stdin:
    if texts := json.loads(line):
        answer = [timed(text) for text in texts]
    else:
        answer = len(memory.get_all(filters={"user_id": "default"}, top_k=1_000_000)["results"])
    print(json.dumps(answer), file=answers, flush=True)
memory.vector_store.client.close()
