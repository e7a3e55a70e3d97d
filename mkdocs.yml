# The manual's site, for Zensical. Build it with `make docs`, which first fills docs_dir.
site_name: durak-env
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false  # so that the pages open without a server

theme:
  font: false  # Nothing is loaded from the network.
  features: [navigation.sections, navigation.footer, content.code.copy]

extra:
  generator: false

validation:
  invalid_links: true
  invalid_link_anchors: true

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, experiments]
          options:
            allow_inspection: false  # It reads the source, and imports neither Numba nor torch.
            extensions: [docs/docstrings.py]
            preload_modules: [durak_env]  # The other packages reuse its names.
            docstring_style: null
            filters: ["!^_"]
            inherited_members: true
            line_length: 80
            members_order: source
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true

nav:
  - Home: README.md
  - Guides:
      - docs/train-a-player.md
      - docs/write-a-bot.md
      - docs/networks.md
      - docs/open-the-network.md
      - docs/own-search.md
      - docs/teams.md
      - docs/language-models.md
      - docs/compare-methods.md
  - The game:
      - docs/glossary.md
      - docs/rules.md
      - docs/game.md
      - docs/positions.md
      - docs/environments.md
      - docs/observations.md
      - docs/records.md
      - docs/play.md
      - docs/analysis.md
  - Players:
      - docs/agents.md
      - docs/bots.md
      - docs/net.md
      - docs/search.md
  - Training:
      - docs/training.md
      - docs/algorithms.md
      - docs/study.md
      - docs/libraries.md
      - docs/openspiel.md
  - Scoring:
      - docs/evaluation.md
      - docs/tournaments.md
      - docs/benchmark.md
      - docs/exploitability.md
      - docs/responders.md
  - The project:
      - docs/speed.md
      - notebooks/README.md
      - CHANGELOG.md
      - docs/architecture.md
  - API reference:
      - Modules: docs/api.md
      - docs/api/durak_env.md
      - docs/api/durak_env.core.md
      - docs/api/durak_env.drawing.md
      - docs/api/durak_env.openspiel.md
      - docs/api/durak_agents.md
      - docs/api/durak_agents.openspiel.md
      - docs/api/durak_experiments.md
      - docs/api/durak_experiments.algorithms.md
      - docs/api/durak_experiments.analysis.md
      - docs/api/durak_experiments.records.md
      - docs/api/durak_experiments.table.md
