# make train [GPU=0] [CONFIG=configs/x.yaml] [DATA=...] [MODEL=...] [WANDB=online] [ARGS=...]
# With PY=python3, every target uses that environment as it is and installs nothing.

PYTHON ?= python3
TORCH := 2.13.0
TORCH_INDEXES ?= https://download.pytorch.org/whl

ifeq ($(origin PY),undefined)
PY := .venv/bin/python
CORE := .venv/.core
EVERYTHING := .venv/.everything
endif

# An option and its value, if there is one. The value reaches the command as one word, unexpanded.
option = $(if $(value $2),$1 '$(subst ','\'',$(value $2))')

.PHONY: help train setup test lint bench gpu-check install-check patents

help:
	@echo "make train      train on real patent data, or on DATA=...; also GPU, MODEL, CONFIG, WANDB, ARGS"
	@echo "make setup      create .venv with every extra"
	@echo "make test       run the tests"
	@echo "make lint       run ruff, mypy and the import order check"
	@echo "make bench      time every feature through each interface; ARGS=--help lists the options"
	@echo "make gpu-check  run the CUDA tests, count a step's launches, and race training against stock PyG"
	@echo "make install-check  install the wheel and the last commit afresh, and train with each"

train: $(CORE) patents
	@$(PY) -m gnnteam train $(call option,,CONFIG) $(call option,--data,DATA) \
	  $(call option,--model,MODEL) $(call option,--gpu,GPU) \
	  $(if $(WANDB),--set wandb.mode=$(WANDB)) $(ARGS)

# Fetches only if the run will read the patents and they are not in the cache yet.
patents: $(CORE)
	@[ -z $(if $(filter-out patents,$(value DATA))$(findstring --data,$(ARGS))$(findstring --resume,$(ARGS)),x,'') ] || exit 0; \
	$(if $(CONFIG),grep -E '^data:' $(call option,,CONFIG) | grep -Eqv '^data: *.?patents.?( |$$)' && [ -z $(call option,,DATA) ] && exit 0;) \
	fetch=$$($(PY) -m gnnteam.data.datasets.patents) && [ -n "$$fetch" ] || exit 0; \
	echo "Set-up: fetching the patent data (65 MB, once). DATA=synthetic needs no download." >&2; \
	eval "$(PY) -m pip -q $$fetch" >&2

setup: $(EVERYTHING)

# Reordered, files with a few long tests would come last, and leave one worker idle.
test: $(EVERYTHING)
	$(PY) -m pytest $(if $(EVERYTHING),-n 2 --dist loadfile --no-loadscope-reorder) -q $(ARGS)

lint: $(EVERYTHING)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(PY) -c "from importlinter.cli import lint_imports_command as main; main()"

bench: $(EVERYTHING)
	$(PY) -m experiments.benchmark $(ARGS)

install-check:
	PYTHON=$(PYTHON) TORCH=$(TORCH) scripts/check_install.sh

gpu-check: $(EVERYTHING)
	$(PY) -m pytest -q -rs $(shell find tests -name test_cuda.py)
	$(PY) -m experiments.steps
	$(PY) -m experiments.speed $(call option,--data,DATA) --gpu $(or $(GPU),0) $(ARGS)

# Torch comes first and pinned: left to pip, every Linux machine gets the same CUDA build.
.venv/.core: pyproject.toml
	@$(PYTHON) scripts/install_torch.py .venv --torch $(TORCH) --indexes $(TORCH_INDEXES) \
	  $(call option,--cpu-only,CPU_ONLY) $(call option,--gpu,GPU)
	@echo "Set-up: installing gnnteam into .venv" >&2
	@$(PY) -m pip install -q -e .
	@touch $@

.venv/.everything: .venv/.core
	@echo "Set-up: installing the extras" >&2
	@$(PY) -m pip install -q -e ".[bench,dev,dgl,ogb,serve,sweep,text]"
	@touch $@
