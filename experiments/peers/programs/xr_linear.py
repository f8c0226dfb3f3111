"""PECOS's XR-Linear (Yu et al., 2022) with its default settings. See ``peer.py`` for the files."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy.sparse import csr_matrix, load_npz

DEPTH = 10


def main(folder):
    features, members, requests = (
        csr_matrix(load_npz(folder / f"{name}.npz"), dtype=np.float32)
        for name in ("features", "members", "requests")
    )
    started = time.process_time()
    labels = LabelEmbeddingFactory.create(members, features, method="pifa", threads=1)
    model = XLinearModel.train(features, members, C=Indexer.gen(labels, threads=1), threads=1)
    train_seconds = time.process_time() - started

    # Loaded for prediction only, it answers through its quickest layout of the weights.
    model.save(str(folder / "model"))
    model = XLinearModel.load(str(folder / "model"), is_predict_only=True)
    started = time.process_time()
    scores = model.predict(requests, only_topk=DEPTH, threads=1)
    answer_seconds = time.process_time() - started

    top = np.full((requests.shape[0], DEPTH), -1)
    for row, found in enumerate(scores):
        top[row, : found.nnz] = found.indices[np.argsort(-found.data, kind="stable")]
    np.save(folder / "top.npy", top)
    print(json.dumps({"train_seconds": train_seconds, "answer_seconds": answer_seconds}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
