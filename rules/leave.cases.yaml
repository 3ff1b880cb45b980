# Test cases for leave.rules. They are as illustrative as its knowledge.
# Each varies the first claim: its salary is 1,000 a week, and its three years earn 85% of that.

- name: Twenty weeks after three years
  inputs: &claim
    contract: permanent
    role: birth_parent
    children: 1
    salary: 52000
    hired: 2023-03-01
    applied: 2026-03-01
    leave_starts: 2026-06-01
    arrival: 2026-06-10
  expect: {claim: granted, payment: 17000, weeks: 20}

- name: A partner has six weeks, and two more for a twin
  inputs: {<<: *claim, role: partner, children: 2}
  expect: {claim: granted, payment: 6800}

- name: Full pay after five years to the day
  inputs: {<<: *claim, hired: 2021-06-01}
  expect: {claim: granted, payment: 20000}

- name: A day short of five years
  inputs: {<<: *claim, hired: 2021-06-02}
  expect: {claim: granted, payment: 18000}

- name: The weekly ceiling
  inputs: {<<: *claim, salary: 104000}
  expect: {claim: granted, payment: 24000}

- name: Half a year, with two signs of a tie
  inputs: {<<: *claim, hired: 2025-12-01, probation_passed: yes, weekly_hours: 20}
  expect: {claim: granted, payment: 14000}

- name: A day short of half a year
  inputs: {<<: *claim, hired: 2025-12-02, probation_passed: yes, weekly_hours: 20}
  expect: {claim: unpaid, payment: 0}

- name: Half a year, with only one sign
  inputs:
    <<: *claim
    hired: 2025-12-01
    probation_passed: yes
    weekly_hours: 16
    earlier_months: 0
  expect: {claim: unpaid, payment: 0}

- name: Short notice
  inputs: {<<: *claim, applied: 2026-05-05, emergency: no}
  expect: {claim: referred, payment: unknown}

- name: Short notice, which the manager accepts
  inputs: {<<: *claim, applied: 2026-05-05, emergency: no, manager_agrees: yes}
  expect: {claim: referred, payment: 17000}

- name: Short notice, which the manager does not
  inputs: {<<: *claim, applied: 2026-05-05, emergency: no, manager_agrees: no}
  expect: {claim: referred, payment: 0}

- name: Short notice in an emergency
  inputs: {<<: *claim, applied: 2026-05-05, emergency: yes}
  expect: {claim: granted, payment: 17000}

- name: The contract ends a day before the leave
  inputs: {<<: *claim, contract: fixed_term, contract_ends: 2026-10-17}
  expect: {claim: referred, payment: unknown}

- name: The contract ends with the leave
  inputs: {<<: *claim, contract: fixed_term, contract_ends: 2026-10-18}
  expect: {claim: granted, payment: 17000}

- name: More than eleven weeks before the arrival
  inputs: {<<: *claim, arrival: 2026-08-18}
  expect: {claim: refused, payment: 0}

- name: A year after the arrival
  inputs: {<<: *claim, arrival: 2025-06-01}
  expect: {claim: refused, payment: 0}

- name: A refusal outranks a referral
  inputs: {<<: *claim, contract: freelance, applied: 2026-05-05, emergency: no}
  expect:
    claim: {value: refused, rule: not_employed}
    payment: 0
