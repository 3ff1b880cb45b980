# Test cases for animals.rules. They are as illustrative as its knowledge.

- name: A striped hunter
  inputs: {covering: hair, feet: claws, eats_meat: yes, pattern: stripes}
  expect: {animal: tiger, carnivore: yes}

- name: Teeth stand in for a meal that was not seen
  inputs: {covering: hair, feet: claws, pointed_teeth: yes, pattern: spots}
  expect: {animal: cheetah}

- name: Milk stands in for a coat that was not seen
  inputs: {gives_milk: yes, feet: claws, eats_meat: yes, pattern: plain}
  expect: {mammal: yes}

- name: A plain hunter
  inputs: {covering: hair, feet: claws, eats_meat: yes, pattern: plain}
  expect: {animal: lion}

- name: Spots and a long neck
  inputs: {covering: hair, feet: hooves, pattern: spots, neck: long}
  expect: {animal: giraffe}

- name: Stripes and hooves
  inputs: {covering: hair, feet: hooves, pattern: stripes}
  expect: {animal: zebra}

- name: A mammal with flippers
  inputs: {covering: hair, feet: flippers}
  expect: {animal: seal}

- name: A bird that only runs
  inputs: {covering: feathers, flies: no, swims: no, neck: long}
  expect: {animal: ostrich}

- name: A bird that only swims
  inputs: {covering: feathers, flies: no, swims: yes}
  expect: {animal: penguin}

- name: A bird that flies and swims
  inputs: {covering: feathers, flies: yes, swims: yes}
  expect: {animal: albatross}

- name: Scales and no feet
  inputs: {covering: scales, feet: none}
  expect: {animal: snake}

- name: Scales and claws, in the water
  inputs: {covering: scales, feet: claws, swims: yes}
  expect: {animal: crocodile}

- name: A bird of prey
  inputs: {covering: feathers, flies: yes, swims: no, eats_meat: yes}
  expect: {animal: eagle}

- name: The zoo has no sparrow
  inputs: {covering: feathers, flies: yes, swims: no, eats_meat: no}
  expect: {animal: stranger}

- name: A bird whose meals were not seen
  inputs: {covering: feathers, flies: yes, swims: no}
  expect:
    animal: {status: undecided}
