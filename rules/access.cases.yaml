# Test cases for access.rules. They are as illustrative as its knowledge.

- name: A right comes through nested groups
  inputs: {person: dev, resource: wiki}
  expect:
    access: allow
    belongs: {includes: [belongs(dev, staff)]}

- name: A ban beats a grant
  inputs: {person: dev, resource: source}
  expect:
    access: deny
    holds: {excludes: [holds(dev, source)]}

- name: A ban holds even when nobody else is left
  inputs: {person: dev, resource: source}
  facts: [suspended(ben), suspended(eve)]
  expect: {access: deny}

- name: An accountant opens the ledger
  inputs: {person: ada, resource: ledger, managed_device: yes, second_factor: yes}
  expect: {access: allow}

- name: A suspension stops everything
  inputs: {person: ada, resource: ledger, managed_device: yes, second_factor: yes}
  facts: [suspended(ada)]
  expect:
    access: {value: deny, rule: suspension}

- name: A password alone is not enough
  inputs: {person: ada, resource: ledger, second_factor: no}
  expect: {access: deny}

- name: Moving money and recording it
  inputs: {person: cleo, resource: payments, managed_device: yes, second_factor: yes}
  expect: {access: review}

- name: Too many rights
  inputs: {person: eve, resource: payroll, managed_device: yes, second_factor: yes}
  expect: {access: review}

- name: On call, in an incident
  inputs:
    person: ben
    resource: production
    incident: yes
    managed_device: yes
    second_factor: yes
  expect: {access: allow}

- name: On call, with no incident
  inputs: {person: ben, resource: production, incident: no, managed_device: yes, second_factor: yes}
  expect: {access: deny}

- name: What is not granted is forbidden
  inputs: {person: ada, resource: payroll}
  expect: {access: deny}

- name: A stand-in for the only keyholder
  inputs: {person: ada, resource: payroll}
  facts: [suspended(eve)]
  expect: {access: review}

- name: Sums and counts
  facts: [suspended(cleo)]
  expect:
    exposure: [[ada, 6], [ben, 4], [cleo, 14], [dev, 1], [eve, 18]]
    keyholders:
      - keyholders(wiki, 4)
      - keyholders(source, 2)
      - keyholders(ledger, 1)
      - keyholders(payments, 0)
      - keyholders(payroll, 1)
      - keyholders(production, 1)
