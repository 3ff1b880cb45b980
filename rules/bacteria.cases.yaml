# Test cases for bacteria.rules. They are as illustrative as its knowledge.

- name: Nothing is concluded before the stain
  inputs: &patient {site: blood, hospital_days: 1, burns: no, bowel_surgery: no, neutrophils: 4}
  expect:
    organism: {status: undecided}

# 0.7 × 0.5 from the site, combined with 0.95 × 0.7 from the lactose
- name: A urinary rod that ferments lactose
  inputs:
    <<: *patient
    stain: negative
    shape: rod
    site: urine
    grows_in_air: yes
    ferments_lactose: yes
    oxidase: no
  expect:
    organism:
      value: e_coli
      scores: {e_coli: 0.78225}

# 0.8 and 0.4 make the patient 0.88 vulnerable; 0.88 × 0.5 is combined with 0.95 × 0.8
- name: A burnt patient, long in hospital
  inputs:
    <<: *patient
    stain: negative
    shape: rod
    burns: yes
    hospital_days: 9
    grows_in_air: yes
    ferments_lactose: no
    oxidase: yes
  expect:
    organism:
      value: pseudomonas
      scores: {pseudomonas: 0.8656}

# 0.9 × 0.5, combined with 0.95 × 0.8
- name: A patient with few neutrophils
  inputs:
    <<: *patient
    stain: negative
    shape: rod
    neutrophils: 0.1
    grows_in_air: yes
    ferments_lactose: no
    oxidase: yes
  expect:
    organism:
      value: pseudomonas
      scores: {pseudomonas: 0.868}

# For E. coli there is 0.8 × 0.5, and against it 0.95 × 0.9
- name: Evidence against outweighs weaker evidence for
  inputs: {<<: *patient, stain: negative, shape: rod, bowel_surgery: yes, grows_in_air: no}
  expect:
    organism:
      value: bacteroides
      scores: {bacteroides: 0.76, e_coli: -0.75833333}

- name: Clusters with catalase
  inputs: {<<: *patient, stain: positive, shape: coccus, grouping: clusters, catalase: yes}
  expect:
    organism:
      value: staphylococcus
      scores: {staphylococcus: 0.951425}

- name: Catalase is a surer sign than the grouping
  inputs: {<<: *patient, stain: positive, shape: coccus, grouping: clusters, catalase: no}
  expect:
    organism:
      value: streptococcus
      scores: {streptococcus: 0.38}

- name: Pairs in the sputum
  inputs:
    <<: *patient
    stain: positive
    shape: coccus
    site: sputum
    grouping: pairs
    catalase: no
  expect:
    organism:
      value: pneumococcus
      scores: {pneumococcus: 0.76}

- name: A Gram-positive rod is none of the six
  inputs: {<<: *patient, stain: positive, shape: rod}
  expect: {organism: other}

- name: A rod that passes both tests
  inputs:
    <<: *patient
    stain: negative
    shape: rod
    grows_in_air: yes
    ferments_lactose: yes
    oxidase: yes
  expect: {organism: other}

- name: A rod that passes neither
  inputs:
    <<: *patient
    stain: negative
    shape: rod
    grows_in_air: yes
    ferments_lactose: no
    oxidase: no
  expect: {organism: other}
