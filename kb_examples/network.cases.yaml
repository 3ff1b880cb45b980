# Test cases for network.yaml. They are as illustrative as its knowledge.

- name: A small table
  inputs: {data: table, examples: 9999}
  expect: {architecture: no_network}

- name: A large table of users
  inputs: {data: table, examples: 10000, many_categories: yes}
  expect: {architecture: embedding_mlp}

- name: A large table of numbers
  inputs: {data: table, examples: 10000, many_categories: no}
  expect: {architecture: mlp}

- name: Pictures on a telephone
  inputs: {data: images, image_task: classify, memory_mb: 19}
  expect: {architecture: mobile_cnn}

- name: Few pictures
  inputs: {data: images, image_task: classify, memory_mb: 20, examples: 9999}
  expect: {architecture: pretrained_cnn}

- name: Enough pictures
  inputs: {data: images, image_task: score, memory_mb: 20, examples: 10000}
  expect: {architecture: resnet}

- name: Very many pictures
  inputs: {data: images, image_task: score, memory_mb: 500, examples: 10000000}
  expect: {architecture: vision_transformer}

- name: Finding things in pictures
  inputs: {data: images, image_task: detect}
  expect: {architecture: one_stage_detector}

- name: Cleaning pictures
  inputs: {data: images, image_task: denoise}
  expect: {architecture: u_net}

- name: Making pictures
  inputs: {data: images, image_task: generate}
  expect: {architecture: diffusion_model}

- name: Dictation
  inputs: {data: audio, transcribe: yes}
  expect: {architecture: encoder_decoder}

- name: A wake word
  inputs: {data: audio, transcribe: no, memory_mb: 5}
  expect: {architecture: mobile_cnn}

- name: Few recordings
  inputs: {data: audio, transcribe: no, memory_mb: 100, examples: 500}
  expect: {architecture: pretrained_cnn}

- name: Enough recordings
  inputs: {data: audio, transcribe: no, memory_mb: 100, examples: 50000}
  expect: {architecture: resnet}

- name: Very many recordings
  inputs: {data: audio, transcribe: no, memory_mb: 100, examples: 20000000}
  expect: {architecture: vision_transformer}

- name: Tagging words
  inputs: {data: text, text_task: tag}
  expect: {architecture: pretrained_encoder}

- name: Summaries
  inputs: {data: text, text_task: summarise}
  expect: {architecture: encoder_decoder}

- name: Conversation
  inputs: {data: text, text_task: converse}
  expect: {architecture: pretrained_decoder}

- name: A short memory, step by step
  inputs: {data: time_series, steps: 200, streaming: yes}
  expect: {architecture: gru}

- name: A short memory, all at once
  inputs: {data: time_series, steps: 200, streaming: no}
  expect: {architecture: temporal_cnn}

- name: A longer memory and little data
  inputs: {data: events, steps: 201, examples: 99999}
  expect: {architecture: temporal_cnn}

- name: A longer memory and much data
  inputs: {data: events, steps: 8000, examples: 100000}
  expect: {architecture: transformer}

- name: A very long memory
  inputs: {data: time_series, steps: 8001}
  expect: {architecture: state_space_model}

- name: Molecules
  inputs: {data: molecules}
  expect: {architecture: graph_network}
