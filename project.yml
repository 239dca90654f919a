title: "es_psych_concepts"
description: >-
  Psychiatric concepts and their status in Spanish clinical notes. Install the project first, with
  `pip install -e ".[package]"`. Change a variable as in `spacy project run train . --vars.gold ours.jsonl`.

vars:
  cli: "python -m es_psych_concepts"
  version: "0.1.0"
  gold: "corpus/train.jsonl"
  synthetic: "training/synthetic/notes.jsonl"
  site: "my_site"
  llm_model: "qwen2.5:14b"
  # For `language-models`: two Hugging Face models. Both are prompted, and the first is also fine-tuned.
  small_model: "HuggingFaceTB/SmolLM2-360M-Instruct"
  large_model: "HuggingFaceTB/SmolLM2-1.7B-Instruct"

directories: ["assets", "configs", "corpus", "packages", "results", "training"]

workflows:
  all: [corpus, assemble, accuracy, example, wheel, evaluate]
  train: [corpus, synthesize, train-hybrid]
  experiments: [experiment-weak-labels, experiment-size]
  language-models: [corpus, synthesize, llm-tune, llm-table]
  als: [als-extract, als-compare]
  intellectual-disability: [disability, genetics]
  diagnoses: [diagnosis, classify]

# Never put two "${...}" items side by side in a list: confection 1.3 joins them into one.
commands:
  - name: corpus
    help: "Split the labelled notes into train, dev and test sets"
    script:
      - "${vars.cli} gold split corpus/notes --out corpus --dev-share 0.2 --overwrite"
    deps: [corpus/notes, assets/psychiatry/concepts.tsv]
    outputs:
      [corpus/train.jsonl, corpus/dev.jsonl, corpus/test.jsonl, corpus/train.spacy, corpus/dev.spacy, corpus/test.spacy]

  - name: assemble
    help: "Assemble the default pipeline from its config"
    script:
      - "python -m spacy assemble configs/psychiatry.cfg training/default"
    deps: [configs/psychiatry.cfg, assets, components]
    outputs: [training/default]

  - name: accuracy
    help: "Score spans and categories on the test set with spaCy's own command"
    script:
      - "python -m spacy benchmark accuracy training/default corpus/test.spacy --output results/accuracy.json"
    deps: [training/default, corpus/test.spacy]
    outputs: [results/accuracy.json]

  - name: example
    help: "Turn the example notes into tables"
    script:
      - "${vars.cli} extract assets/examples/notes.xlsx --pipeline training/default --out results/example --overwrite"
    deps: [training/default, assets/examples/notes.xlsx]
    outputs: [results/example/patients.csv, results/example/run.json]

  - name: wheel
    help: "Build the installable pipeline"
    script:
      - "python -m pip wheel . --no-deps --quiet --wheel-dir packages"
    deps: [setup.cfg, assets, components, configs, corpus/notes, corpus/synthetic]
    outputs: ["packages/es_psych_concepts-${vars.version}-py3-none-any.whl"]

  - name: evaluate
    help: "Write the report on the test set"
    script:
      - "${vars.cli} evaluate corpus/test.jsonl --pipeline training/default --out results/evaluation"
    deps: [training/default, corpus/test.jsonl]
    outputs: [results/evaluation/report.html, results/evaluation/metrics.json]

  - name: benchmark
    help: "Measure speed and memory; needs an idle machine"
    script:
      - "${vars.cli} benchmark --out results/benchmark"
    deps: [assets, components]
    outputs: [results/benchmark/benchmark.json]

  - name: punctuation
    help: "Fit the model that restores punctuation, and write its weights into the Spanish assets"
    script:
      - "python -m es_psych_concepts.workflows.training.punctuation"
    deps: [corpus/notes, corpus/hospitals, corpus/prose, corpus/synthetic]
    outputs: [assets/languages/es/punctuation.tsv]

  - name: synthesize
    help: "Check the model-written sentences, assemble them into notes and add weak labels"
    script:
      - "${vars.cli} synthesize --out training/synthetic --overwrite"
    deps: [corpus/synthetic, assets/psychiatry]
    outputs: ["${vars.synthetic}"]

  - name: train-spancat
    help: "Train a span categorizer on thinc"
    script:
      - "${vars.cli} train spancat ${vars.synthetic} ${vars.gold} --out training/spancat --overwrite"
    deps: ["${vars.synthetic}", configs/training, "${vars.gold}"]
    outputs: [training/spancat]

  - name: train-encoder
    help: "Train a multilingual encoder (hf extra)"
    script:
      - "${vars.cli} train encoder ${vars.synthetic} ${vars.gold} --out training/encoder --overwrite"
    deps: ["${vars.synthetic}", configs/training, "${vars.gold}"]
    outputs: [training/encoder]

  - name: train-lora
    help: "Fine-tune a causal language model with LoRA (hf extra)"
    script:
      - "${vars.cli} train lora ${vars.synthetic} ${vars.gold} --out training/lora --overwrite"
    deps: ["${vars.synthetic}", configs/training, "${vars.gold}"]
    outputs: [training/lora]

  - name: train-hybrid
    help: "Train the models that run on a CPU, and join them to the rules"
    script:
      - "${vars.cli} train all ${vars.synthetic} ${vars.gold} --out training --overwrite"
    deps: ["${vars.synthetic}", configs/training, "${vars.gold}"]
    outputs: [training/hybrid]

  - name: package-site
    help: "Make a wheel of the hybrid under the site's name"
    script:
      - "${vars.cli} package training/hybrid --name ${vars.site} --out packages --overwrite"
    deps: [training/hybrid]
    outputs_no_cache: [packages]

  - name: experiment-weak-labels
    help: "Train with and without weak labels"
    script:
      - "${vars.cli} experiment weak-labels --out results/experiments --overwrite"
    deps: [corpus/synthetic]
    outputs: [results/experiments/weak-labels.csv, results/experiments/weak-labels.png]

  - name: experiment-size
    help: "Train on 250 to 1,000 notes"
    script:
      - "${vars.cli} experiment size --out results/experiments --overwrite"
    deps: [corpus/synthetic]
    outputs: [results/experiments/size.csv, results/experiments/size.png]

  - name: llm-compare
    help: "Compare the language model's tasks by accuracy and cost (needs a local server)"
    script:
      - "${vars.cli} llm compare corpus/notes --llm-model ${vars.llm_model} --notes 50 --out results/llm --overwrite"
    deps: [corpus/notes]
    outputs: [results/llm/comparison.csv]

  - name: llm-tune
    help: "Fine-tune a language model on all of our notes but those of the hospitals (hf extra)"
    script:
      - "${vars.cli} train lora ${vars.synthetic} corpus/notes --dev corpus/dev.jsonl --model ${vars.small_model}
        --epochs 3 --out training/tuned --overwrite"
    deps: ["${vars.synthetic}", corpus/notes, corpus/dev.jsonl, configs/training]
    outputs: [training/tuned]

  - name: llm-table
    help: "Compare the rules, two prompted models and the fine-tuned one on the same notes (hf extra)"
    script:
      - "${vars.cli} llm compare corpus/llm/test.txt --against psychiatry --against training/tuned
        --llm-model hf:${vars.small_model} --llm-model hf:${vars.large_model} --llm-task free-text --llm-prompt list
        --llm-max-tokens 64 --llm-dtype bfloat16 --llm-concurrency 32 --failed-as-negative --out results/llm-table --overwrite"
    deps: [corpus/llm/test.txt, training/tuned, assets/psychiatry]
    outputs: [results/llm-table/comparison.csv]

  - name: disability
    help: "Compare the baselines for intellectual disability"
    script:
      - "${vars.cli} llm disability corpus/intellectual_disability/summaries.csv
        --labels corpus/intellectual_disability/summaries.csv --out results/disability --overwrite"
    deps: [corpus/intellectual_disability/summaries.csv, assets/intellectual_disability]
    outputs: [results/disability/methods.csv, results/disability/phenotypes.csv]

  - name: genetics
    help: "Odds ratios of each phenotype in the example carriers"
    script:
      - "${vars.cli} genetics validate results/disability/phenotypes.csv assets/examples/carriers.csv
        --out results/odds.csv --overwrite"
    deps: [results/disability/phenotypes.csv, assets/examples/carriers.csv]
    outputs: [results/odds.csv]

  - name: fit-labeler
    help: "Refit the TF-IDF thresholds that ship with the vocabularies"
    script:
      - "${vars.cli} labeler fit corpus/notes --out assets/psychiatry/labeler.json --overwrite"
      - "${vars.cli} labeler fit corpus/als/dev.txt --pipeline als --out assets/als/labeler.json --overwrite"
    deps: [corpus/notes, corpus/als/dev.txt, assets/psychiatry/patterns, assets/als/concepts.tsv]
    outputs: [assets/psychiatry/labeler.json, assets/als/labeler.json]

  - name: als-extract
    help: "Extract ALS terms and values from the example notes, and plot one patient"
    script:
      - "${vars.cli} extract assets/examples/als --pipeline als --patient-column folder --date-order mdy --out results/als --overwrite"
      - "${vars.cli} plot results/als --patient A-17 --out results/A-17.png --overwrite"
    deps: [assets/examples/als, assets/als]
    outputs: [results/als/mentions.csv, results/A-17.png]

  - name: als-compare
    help: "Compare regex, TF-IDF, a small language model and routing (hf extra)"
    script:
      - "${vars.cli} labeler compare corpus/als/dev.txt corpus/als/test.txt --pipeline als --out results/als-compare
        --failed-as-negative --llm-model hf:google/flan-t5-small --llm-prompt short --llm-context-length 1024
        --llm-max-tokens 32"
    deps: [corpus/als/dev.txt, corpus/als/test.txt, assets/als]
    outputs: [results/als-compare/comparison.csv]

  - name: diagnosis
    help: "Extract age, sex and diagnosis from the example notes"
    script:
      - "${vars.cli} extract corpus/diagnosis/notes.csv --pipeline diagnosis --out results/diagnosis --overwrite"
    deps: [corpus/diagnosis/notes.csv, assets/diagnosis, configs/diagnosis.cfg]
    outputs: [results/diagnosis/notes.csv]

  - name: classify
    help: "Compare classifiers of anxiety against adjustment disorder (classifier extra)"
    script:
      - "${vars.cli} classify train corpus/diagnosis/notes.csv --label-column label --out results/classifier --overwrite"
    deps: [corpus/diagnosis/notes.csv, assets/diagnosis]
    outputs: [results/classifier/report.html, results/classifier/model]
