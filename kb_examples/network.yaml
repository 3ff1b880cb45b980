# Picks a neural-network architecture for a task, from the kind of data and how much there is.
# Illustrative knowledge: the thresholds are rules of thumb, and a trial on your data beats them.
goal: architecture
types:
  examples: number FROM 0
  steps: number FROM 1
  memory_mb: number FROM 0

subtrees:
  # Pictures and spectrograms are both grids in which a pattern may turn up anywhere.
  - &grid
    ask: memory_mb
    question: How many megabytes may the model take?
    cost: 2
    branches:
      "< 20":
        then: mobile_cnn
        because: Separable convolutions do a full one's work with a fraction of the weights
      ">= 20":
        ask: examples
        question: How many labelled examples have you?
        branches:
          "< 10000":
            then: pretrained_cnn
            because: Edges and textures carry over between tasks, so train only the last layers
          "10000 <= x < 10000000":
            then: resnet
            because: Convolution builds in locality, and skip connections let a deep stack train
          ">= 10000000":
            then: vision_transformer
            because: Attention assumes less than convolution, and this much data can teach the rest

  # Sensor readings and logs of events are both sequences.
  - &sequence
    ask: steps
    question: How many steps back must the model remember?
    cost: 3
    branches:
      "<= 200":
        ask: streaming
        question: Must it answer at each step, as the data arrives?
        branches:
          yes:
            then: gru
            because: A recurrent net carries a small state, so each new step costs the same
          no:
            then: temporal_cnn
            because: Dilated convolutions cover a short window, and train on all steps at once
      "200 < x <= 8000":
        ask: examples
        branches:
          "< 100000":
            then: temporal_cnn
            because: Each dilated layer doubles the reach, with few weights to overfit
          otherwise:
            then: transformer
            because: Attention links any two steps directly, given the data to learn which
      "> 8000":
        then: state_space_model
        because: Attention's cost grows with the square of the length, and a scan's only in step

tree:
  ask: data
  question: What kind of data is it?
  branches:
    table:
      ask: examples
      branches:
        "< 10000":
          then: no_network
          because: On a small table, boosted trees or a linear model are hard to beat
        otherwise:
          ask: many_categories
          question: Has any column thousands of categories, such as users or products?
          branches:
            yes:
              then: embedding_mlp
              because: An embedding learns which categories are alike, as a one-hot code cannot
            no:
              then: mlp
              because: Columns have no order or neighbours for a special layer to exploit

    images:
      ask: image_task
      question: What is to be done with the images?
      branches:
        classify, score: *grid
        detect:
          then: one_stage_detector
          because: One pass predicts boxes and classes over the whole picture, at several scales
        segment, denoise:
          then: u_net
          because: The output is a picture too, and skip connections restore the fine detail
        generate:
          then: diffusion_model
          because: Removing noise in small steps trains more steadily than a contest of two nets

    audio:
      ask: transcribe
      question: Is speech to be turned into text?
      branches:
        yes:
          then: encoder_decoder
          because: Sound and text differ in length, and attention learns to align them
        no: *grid

    text:
      ask: text_task
      question: What is to be done with the text?
      branches:
        classify, tag, search:
          then: pretrained_encoder
          because: An encoder reads both ways at once, and pretraining has taught it the language
        translate, summarise:
          then: encoder_decoder
          because: One half reads the whole source, and the other writes while looking back at it
        converse, complete:
          then: pretrained_decoder
          because: Predicting the next word is the very task that it was trained on

    time_series, events: *sequence

    graph, molecules:
      then: graph_network
      because: Messages pass along the edges, so the numbering of the nodes does not matter
