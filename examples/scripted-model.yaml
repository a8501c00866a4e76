# A model that needs no key, and can only play the tasks in the examples. It replaces the model named default.
models:
  - {name: default, base_url: "http://127.0.0.1:8025/v1", model: scripted-examples}
