# What `python -m experiments.results DATA_FOLDER` runs. A row's `data` is a folder in DATA_FOLDER.
# A data set there that no row names gets a row of its own, with the split `auto`.
# `published` is the best nDCG@10, in percent, that the OpeNTF papers give. Their models trained
# on one fold of the published split, so the rows with a fold are the like-for-like ones.
rows:
  - {data: opentf-dblp, split: published, fold: 0, published: 10.5 (transformer)}
  - {data: opentf-dblp, split: published}
  - {data: opentf-dblp, split: "temporal:2019", published: 0.75 (tested on 2019-20), studied: true}
  - {data: opentf-uspt, split: published}
  - {data: opentf-imdb, split: published}
  - {data: opentf-gith, split: published}
  - {data: patentsview-sample, split: "temporal:2021"}
  - {data: tmdb-5000, split: random, studied: true}
  - {data: opentf-uspt, split: published, fold: 0, published: 42.1 (transformer)}
  - {data: opentf-imdb, split: published, fold: 0, published: 2.5 (seq2seq)}
  - {data: opentf-gith, split: published, fold: 0, published: 27.4 (transformer)}
  - {data: acl-anthology, split: auto}
  - {data: kubernetes-keps, split: auto, context: [group]}

# These run first and in this order; then the studies; then the other built-in models.
first: [path, knn, popularity, PECOS, sage, gat, metapath2vec, seq2seq]

# Each study changes one model's defaults, on the validation teams of the rows marked `studied`.
studies:
  ablation:
    title: Ablation of the path network
    model: path
    variants:
      - {model.hops: 1}
      - {model.profiles: false}
      - {model.skill_links: false}
      - {model.recency: false}
      - {model.candidates: 32}
      - {model.neighbours: 32}
      - {model.partial_share: 0}
  samplers:
    title: Negative samplers, by skills alone and without votes
    model: sage
    settings: {model.text: false, model.votes: false}
    variants:
      - {loss.name: softmax, loss.sampler: uniform}
      - {loss.name: softmax, loss.sampler: unigram}
      - {loss.name: softmax, loss.sampler: batch_unigram}
      - {loss.name: bce, loss.sampler: uniform}
      - {loss.name: bce, loss.sampler: unigram}
      - {loss.name: bce, loss.sampler: batch_unigram}
