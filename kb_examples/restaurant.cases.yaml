# Test cases for restaurant.yaml: one for each leaf of the tree.

- name: Nobody is there
  inputs: {Patrons: None}
  expect: {WillWait: no}

- name: There is a table
  inputs: {Patrons: Some}
  expect: {WillWait: yes}

- name: A short wait
  inputs: {Patrons: Full, WaitEstimate: 0-10}
  expect: {WillWait: yes}

- name: Not hungry
  inputs: {Patrons: Full, WaitEstimate: 10-30, Hungry: no}
  expect: {WillWait: yes}

- name: Hungry, with nowhere else to go
  inputs: {Patrons: Full, WaitEstimate: 10-30, Hungry: yes, Alternate: no}
  expect: {WillWait: yes}

- name: A dry walk to another
  inputs: {Patrons: Full, WaitEstimate: 10-30, Hungry: yes, Alternate: yes, Raining: no}
  expect: {WillWait: no}

- name: A wet walk to another
  inputs: {Patrons: Full, WaitEstimate: 10-30, Hungry: yes, Alternate: yes, Raining: yes}
  expect: {WillWait: yes}

- name: A reservation
  inputs: {Patrons: Full, WaitEstimate: 30-60, Alternate: no, Reservation: yes}
  expect: {WillWait: yes}

- name: Nowhere to sit
  inputs: {Patrons: Full, WaitEstimate: 30-60, Alternate: no, Reservation: no, Bar: no}
  expect: {WillWait: no}

- name: A bar to wait in
  inputs: {Patrons: Full, WaitEstimate: 30-60, Alternate: no, Reservation: no, Bar: yes}
  expect: {WillWait: yes}

- name: A weekday
  inputs: {Patrons: Full, WaitEstimate: 30-60, Alternate: yes, FriSat: no}
  expect: {WillWait: no}

- name: The weekend
  inputs: {Patrons: Full, WaitEstimate: 30-60, Alternate: yes, FriSat: yes}
  expect: {WillWait: yes}

- name: Over an hour
  inputs: {Patrons: Full, WaitEstimate: ">60"}
  expect: {WillWait: no}

- name: The wait is not known
  inputs: {Patrons: Full}
  expect:
    WillWait: {status: undecided}
