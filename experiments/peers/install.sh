#!/usr/bin/env bash
# Makes the peers' environments in a folder, by default runs/peers. Needs micromamba.
set -euo pipefail
folder=${1:-runs/peers}

# PECOS needs NumPy 1. Its other declared dependencies serve only its transformer models.
micromamba create -y -q -p "$folder/pecos" -c conda-forge python=3.11 pip
"$folder/pecos/bin/pip" install -q "numpy<2" "scipy<1.14" scikit-learn
"$folder/pecos/bin/pip" install -q --no-deps libpecos==1.2.8

# pyg-lib is built against an older torch than gnnteam needs.
micromamba create -y -q -p "$folder/pyg" -c conda-forge python=3.11 pyg-lib pytorch_geometric scipy
