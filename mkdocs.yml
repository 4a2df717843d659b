site_name: manyhead
strict: true
use_directory_urls: false
theme: {name: readthedocs, highlightjs: false, navigation_depth: 2}  # so that it loads nothing else
hooks: [manual/hooks.py]
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
nav:
  - Start: [index.md, tutorial.md, troubleshooting.md, choosing.md, migrating.md]
  - Training: [runs.md, environments.md, algorithms.md, pieces.md, experiments.md, deployment.md]
  - Topics: [risk.md, robots.md, distributed.md, offline.md, games.md, models.md]
  - Inside: [extending.md, architecture.md]
  - Evidence: [results.md, performance.md]
  - Reference:
      - reference/commands.md
      - reference/run.md
      - reference/environments.md
      - reference/algorithms.md
      - reference/pieces.md
      - reference/names.md
      - fits.md
      - glossary.md
