title: spacy-cmrel
description: >-
  Train a pipeline that extracts triplets from Chinese medical text. To change a variable, write
  `spacy project run all . --vars.train my_corpus.jsonl`.

vars:
  train: assets/sample/train.jsonl
  # Empty: the dev.* beside a train.*, or else a tenth of the training documents.
  dev: ""
  config: quick
  # Empty: the config's value.
  encoder: ""
  layers: ""
  epochs: ""
  learn_rate: ""
  output: training
  name: cmrel
  # Give three parts: the command line reads 1.10 as the number 1.1.
  version: 0.1.0
  texts: assets/sample/sentences.txt

  # Downloaded from cmeie_url, which is PaddleNLP's copy, unless it exists.
  cmeie_zip: assets/CMeIE.zip
  cmeie_url: https://paddlenlp.bj.bcebos.com/datasets/cblue/CMeIE.zip
  # Empty: accept only the official train and dev files. For another release, the zip file's MD5.
  cmeie_md5: ""
  # cascade for a GPU, or laptop for a CPU.
  cmeie_config: cascade

  # Corpora of real notes to train on beside the bundled sample, separated by commas.
  clinical_corpora: ""
  clinical_config: clinical
  # A table with the columns patient_id and text, unless notes_id and notes_text name others.
  notes: assets/clinical/notes.csv
  notes_id: patient_id
  notes_text: text

  configs: cascade paper casrel tplinker cascade+vars.cln=false cascade+vars.attention=none cascade+vars.heads=48

  words: zh_core_web_sm
  terms: assets/acupuncture/terms
  acupuncture_train: assets/acupuncture/train.jsonl
  acupuncture_dev: ""
  abstracts: assets/acupuncture/abstracts.jsonl

workflows:
  all: [convert, train, evaluate, optimize, package, extract]
  cmeie: [cmeie-convert, cmeie-train, cmeie-evaluate, cmeie-optimize, cmeie-package, cmeie-extract]
  clinical: [clinical-train, clinical-evaluate, clinical-optimize, clinical-extract]
  compare: [convert, compare-configs]
  acupuncture: [acupuncture-convert, acupuncture-train, acupuncture-evaluate, acupuncture-extract]

# No command lists outputs, so all run each time. Training itself skips or resumes a run with the
# same settings and corpus, and moves any other model to earlier-N.
commands:
  - name: convert
    help: Convert the corpus to spaCy's format
    script:
      - >-
        python -m spacy_cmrel.cli.workflow prepare-corpus
        "${vars.train}" "${vars.output}/corpus" "--dev=${vars.dev}"

  - name: train
    help: Train the pipeline
    script:
      - >-
        python -m spacy_cmrel train "${vars.config}" --output "${vars.output}"
        --train "${vars.output}/corpus/train.spacy" --dev "${vars.output}/corpus/dev.spacy" --resume --set-aside
        "--vars.encoder=${vars.encoder}" "--vars.layers=${vars.layers}"
        "--vars.epochs=${vars.epochs}" "--vars.learn_rate=${vars.learn_rate}"

  - name: evaluate
    help: Score the pipeline on the dev corpus
    script:
      - >-
        python -m spacy_cmrel evaluate "${vars.output}/corpus/dev.spacy"
        --model "${vars.output}/model-best"
        --output metrics/metrics.json --report metrics/report.html

  - name: optimize
    help: Write the pipeline with int8 weights, for CPUs
    script:
      - >-
        python -m spacy_cmrel optimize "${vars.output}/model-best" "${vars.output}/model-fast"
        --texts "${vars.output}/corpus/dev.spacy"

  - name: package
    help: Build a wheel of the pipeline
    script:
      - >-
        python -m spacy_cmrel package "${vars.output}/model-fast" packages
        --name ${vars.name} --version ${vars.version}

  - name: extract
    help: Print the triplets of a few sentences
    script:
      - >-
        python -m spacy_cmrel.cli.workflow show-triplets
        "${vars.output}/model-fast" "${vars.texts}"

  - name: cmeie-convert
    help: Download, verify and convert the official CMeIE corpus
    script:
      - >-
        python -m spacy_cmrel.cli.workflow fetch-cmeie
        "${vars.cmeie_zip}" "${vars.output}/corpus/cmeie" "${vars.cmeie_url}" "--archive-md5=${vars.cmeie_md5}"
      - >-
        python -m spacy_cmrel.cli.workflow prepare-corpus
        "${vars.output}/corpus/cmeie/train.jsonl" "${vars.output}/corpus/cmeie"

  - name: cmeie-train
    help: Train the pipeline; with no GPU, first say how long that will take
    script:
      - >-
        python -m spacy_cmrel.cli.workflow estimate-duration
        "${vars.cmeie_config}" "${vars.output}/corpus/cmeie/train.jsonl"
        "--vars.encoder=${vars.encoder}" "--vars.layers=${vars.layers}" "--vars.epochs=${vars.epochs}"
      - >-
        python -m spacy_cmrel train "${vars.cmeie_config}" --output "${vars.output}/cmeie"
        --train "${vars.output}/corpus/cmeie/train.spacy" --dev "${vars.output}/corpus/cmeie/dev.spacy" --resume --set-aside
        "--vars.encoder=${vars.encoder}" "--vars.layers=${vars.layers}"
        "--vars.epochs=${vars.epochs}" "--vars.learn_rate=${vars.learn_rate}"

  - name: cmeie-evaluate
    help: Score the pipeline on the dev corpus
    script:
      - >-
        python -m spacy_cmrel evaluate "${vars.output}/corpus/cmeie/dev.spacy"
        --model "${vars.output}/cmeie/model-best"
        --output metrics/cmeie/metrics.json --report metrics/cmeie/report.html

  - name: cmeie-optimize
    help: Write the pipeline with int8 weights, for CPUs
    script:
      - >-
        python -m spacy_cmrel optimize "${vars.output}/cmeie/model-best" "${vars.output}/cmeie/model-fast"
        --texts "${vars.output}/corpus/cmeie/dev.spacy"

  - name: cmeie-package
    help: Build a wheel of the pipeline
    script:
      - >-
        python -m spacy_cmrel package "${vars.output}/cmeie/model-fast" packages
        --name ${vars.name}_cmeie --version ${vars.version}

  - name: cmeie-extract
    help: Print the triplets of a few sentences
    script:
      - >-
        python -m spacy_cmrel.cli.workflow show-triplets
        "${vars.output}/cmeie/model-fast" "${vars.texts}"

  - name: clinical-train
    help: Train on the bundled sample of notes, and on any real corpora
    script:
      - >-
        python -m spacy_cmrel.cli.workflow train-with-sample
        "${vars.clinical_config}" assets/clinical "${vars.output}/clinical" "--corpora=${vars.clinical_corpora}"
        "--vars.encoder=${vars.encoder}" "--vars.layers=${vars.layers}"
        "--vars.epochs=${vars.epochs}" "--vars.learn_rate=${vars.learn_rate}"

  - name: clinical-evaluate
    help: Score the pipeline on the bundled sample's dev notes
    script:
      - >-
        python -m spacy_cmrel evaluate assets/clinical/dev.jsonl
        --model "${vars.output}/clinical/model-best"
        --output metrics/clinical/metrics.json --report metrics/clinical/report.html

  - name: clinical-optimize
    help: Write the pipeline with int8 weights, for CPUs
    script:
      - >-
        python -m spacy_cmrel optimize "${vars.output}/clinical/model-best" "${vars.output}/clinical/model-fast"
        --texts assets/clinical/dev.jsonl

  - name: clinical-extract
    help: Write a table with one row for each entity in a spreadsheet of notes
    script:
      - >-
        python -m spacy_cmrel extract "${vars.output}/clinical/model-fast" "${vars.notes}"
        --id-field "${vars.notes_id}" --text-field "${vars.notes_text}"
        --to entities --output "${vars.output}/clinical/entities.csv"

  - name: compare-configs
    help: Train each config that is not yet trained, and write one table
    script:
      - >-
        python -m spacy_cmrel compare --configs "${vars.configs}"
        --train "${vars.output}/corpus/train.spacy" --dev "${vars.output}/corpus/dev.spacy" --output "${vars.output}/compare"
        "--vars.encoder=${vars.encoder}" "--vars.layers=${vars.layers}"
        "--vars.epochs=${vars.epochs}" "--vars.learn_rate=${vars.learn_rate}"

  - name: acupuncture-convert
    help: Convert the labelled abstracts
    script:
      - >-
        python -m spacy_cmrel.cli.workflow prepare-corpus
        "${vars.acupuncture_train}" "${vars.output}/corpus/acupuncture"
        "--dev=${vars.acupuncture_dev}"

  - name: acupuncture-train
    help: Train the SVM behind an entity ruler
    script:
      - >-
        python -m spacy_cmrel train svm --output "${vars.output}/acupuncture"
        --train "${vars.output}/corpus/acupuncture/train.spacy" --dev "${vars.output}/corpus/acupuncture/dev.spacy"
        --terms "${vars.terms}" --vars.schema acupuncture --vars.words "${vars.words}"
        --resume --set-aside

  - name: acupuncture-evaluate
    help: Score the pipeline on the dev corpus
    script:
      - >-
        python -m spacy_cmrel evaluate "${vars.output}/corpus/acupuncture/dev.spacy"
        --model "${vars.output}/acupuncture/model-best"
        --output metrics/acupuncture/metrics.json --report metrics/acupuncture/report.html

  - name: acupuncture-extract
    help: Extract the triplets of raw abstracts, and print them
    script:
      - >-
        python -m spacy_cmrel extract "${vars.output}/acupuncture/model-best" "${vars.abstracts}"
        --output "${vars.output}/acupuncture/facts.jsonl"
      - >-
        python -m spacy_cmrel.cli.workflow show-triplets
        "${vars.output}/acupuncture/model-best" "${vars.abstracts}"
