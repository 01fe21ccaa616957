- id: impact-review
  name: Check review files
  entry: impact-review check --offline
  args: [.]
  language: system
  # A change to one query, library metric or setting can break any review, so all are checked.
  files: (?i)\.(ya?ml|sql|toml)$
  pass_filenames: false
