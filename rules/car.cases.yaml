# Test cases for car.rules. They are as illustrative as its knowledge.

# It will not start

- name: A full battery that collapses under load
  inputs: &flat
    complaint: no_start
    cranking: clicks
    headlamps: dim
    terminals_bad: no
    left_on: no
    rest_volts: 12.2
  expect: {fault: worn_battery, advice: fix_it_yourself}

- name: Crusted terminals
  inputs: {<<: *flat, terminals_bad: yes}
  expect: {fault: bad_terminals, advice: fix_it_yourself}

- name: A lamp left on
  inputs: {<<: *flat, left_on: yes}
  expect: {fault: drained_battery, advice: fix_it_yourself}

- name: Flat, though it is charged
  inputs: {<<: *flat, rest_volts: 11.9, belt_sound: yes, charge_volts: 13.5}
  expect: {fault: worn_battery, advice: fix_it_yourself}

- name: Flat, and not being charged
  inputs: {<<: *flat, rest_volts: 11.9, belt_sound: yes, charge_volts: 12}
  expect: {fault: alternator, advice: call_for_repair}

- name: Flat, with a broken belt
  inputs: {<<: *flat, rest_volts: 11.9, belt_sound: no}
  expect: {fault: drive_belt, advice: do_not_drive}

- name: Left in gear
  inputs: {complaint: no_start, cranking: silent, headlamps: bright, in_neutral: no}
  expect: {fault: start_interlock, advice: fix_it_yourself}

- name: Not even a click
  inputs: {complaint: no_start, cranking: silent, headlamps: bright, in_neutral: yes}
  expect: {fault: starter_circuit, advice: call_for_repair}

- name: A slow starter with bright lamps
  inputs: {complaint: no_start, cranking: slow, headlamps: bright}
  expect: {fault: starter_motor, advice: call_for_repair}

- name: Low fuel pressure
  inputs: &cranks
    complaint: no_start
    cranking: brisk
    gauge_empty: no
    key_lamp: no
    pump_hums: yes
    spark: yes
    fuel_pressure: 1
  expect: {fault: fuel_filter, advice: call_for_repair}

- name: An empty tank
  inputs: {<<: *cranks, gauge_empty: yes}
  expect: {fault: out_of_fuel, advice: fix_it_yourself}

- name: A key that it does not know
  inputs: {<<: *cranks, key_lamp: yes}
  expect: {fault: immobiliser, advice: call_for_repair}

- name: A silent pump
  inputs: {<<: *cranks, pump_hums: no}
  expect: {fault: fuel_pump, advice: call_for_repair}

- name: No spark
  inputs: {<<: *cranks, spark: no}
  expect: {fault: ignition, advice: call_for_repair}

- name: Fuel and spark, but no compression
  inputs: {<<: *cranks, fuel_pressure: 3.5, compression: 5}
  expect: {fault: low_compression, advice: call_for_repair}

- name: Fuel, spark and compression
  inputs: {<<: *cranks, fuel_pressure: 2.5, compression: 8}
  expect: {fault: injectors, advice: call_for_repair}

# It runs badly

- name: A misfire that follows the coil
  inputs: {complaint: runs_badly, running: shakes, miss_follows_coil: yes}
  expect: {fault: ignition_coil, advice: garage_today}

- name: An idle that hunts and hisses
  inputs: {complaint: runs_badly, running: hunts, hissing: yes}
  expect: {fault: vacuum_leak, advice: book_a_garage}

- name: An idle that hunts quietly
  inputs: {complaint: runs_badly, running: hunts, hissing: no}
  expect: {fault: dirty_throttle, advice: book_a_garage}

- name: Revs without speed
  inputs: {complaint: runs_badly, running: lacks_power, revs_race: yes}
  expect: {fault: slipping_clutch, advice: book_a_garage}

- name: Weak, with a dirty filter
  inputs: {complaint: runs_badly, running: lacks_power, revs_race: no, filter_dirty: yes}
  expect: {fault: air_filter, advice: fix_it_yourself}

- name: Weak, though air and fuel get in
  inputs:
    complaint: runs_badly
    running: lacks_power
    revs_race: no
    filter_dirty: no
    fuel_pressure: 3
  expect: {fault: blocked_exhaust, advice: book_a_garage}

# Warning lamps

- name: A flashing engine lamp
  inputs:
    complaint: warning_lamp
    lamp: engine
    lamp_flashes: yes
    miss_follows_coil: no
    compression: 11
  expect: {fault: plug_or_injector, advice: garage_today}

- name: A loose fuel cap
  inputs: {complaint: warning_lamp, lamp: engine, lamp_flashes: no, cap_loose: yes}
  expect: {fault: fuel_cap, advice: fix_it_yourself}

- name: A steady engine lamp
  inputs: {complaint: warning_lamp, lamp: engine, lamp_flashes: no, cap_loose: no}
  expect: {fault: stored_code, advice: book_a_garage}

- name: A battery lamp that the meter refutes
  inputs: {complaint: warning_lamp, lamp: battery, belt_sound: yes, charge_volts: 14}
  expect: {fault: charge_lamp_circuit, advice: book_a_garage}

- name: The oil lamp, with little oil
  inputs: {complaint: warning_lamp, lamp: oil, oil_low: yes}
  expect: {fault: low_oil, advice: do_not_drive}

- name: The oil lamp, with enough oil
  inputs: {complaint: warning_lamp, lamp: oil, oil_low: no}
  expect: {fault: oil_pressure, advice: do_not_drive}

# It overheats

- name: Coolant in the oil
  inputs: {complaint: overheats, coolant_low: yes, oil_milky: yes}
  expect: {fault: head_gasket, advice: do_not_drive}

- name: Coolant on the road
  inputs: {complaint: overheats, coolant_low: yes, oil_milky: no}
  expect: {fault: coolant_leak, advice: do_not_drive}

- name: Hot in a queue
  inputs: &hot
    complaint: overheats
    coolant_low: no
    belt_sound: yes
    hot_when: in_traffic
    fan_runs: no
  expect: {fault: radiator_fan, advice: do_not_drive}

- name: A cold radiator
  inputs: {<<: *hot, fan_runs: yes, radiator_warms: no}
  expect: {fault: thermostat, advice: do_not_drive}

- name: A warm radiator
  inputs: {<<: *hot, hot_when: at_speed, radiator_warms: yes}
  expect: {fault: radiator_or_pump, advice: do_not_drive}

# Smoke

- name: Steam on a cold morning
  inputs: {complaint: smoke, smoke_colour: white, smoke_when_warm: no}
  expect: {fault: condensation, advice: carry_on}

- name: Steam that lasts
  inputs: {complaint: smoke, smoke_colour: white, smoke_when_warm: yes, coolant_low: yes}
  expect: {fault: head_gasket, advice: do_not_drive}

- name: Blue smoke at the start
  inputs: {complaint: smoke, smoke_colour: blue, smoke_when_warm: no}
  expect: {fault: valve_seals, advice: book_a_garage}

- name: Blue smoke that lasts
  inputs: {complaint: smoke, smoke_colour: blue, smoke_when_warm: yes}
  expect: {fault: piston_rings, advice: book_a_garage}

- name: Soot, with a clean filter
  inputs: {complaint: smoke, smoke_colour: black, filter_dirty: no}
  expect: {fault: rich_mixture, advice: garage_today}

# Brakes and steering

- name: Danger needs no full diagnosis
  inputs: {complaint: brakes, braking: soft_pedal}
  expect: {fault: unknown, advice: do_not_drive}

- name: A soft pedal and little fluid
  inputs: {complaint: brakes, braking: soft_pedal, brake_fluid_low: yes}
  expect: {fault: brake_leak, advice: do_not_drive}

- name: A pedal that sinks
  inputs: {complaint: brakes, braking: soft_pedal, brake_fluid_low: no, pedal_sinks: yes}
  expect: {fault: master_cylinder, advice: do_not_drive}

- name: A pedal that gives, then holds
  inputs: {complaint: brakes, braking: soft_pedal, brake_fluid_low: no, pedal_sinks: no}
  expect: {fault: air_in_brakes, advice: do_not_drive}

- name: A hard pedal
  inputs: {complaint: brakes, braking: hard_pedal}
  expect: {fault: brake_servo, advice: do_not_drive}

- name: A squeal
  inputs: {complaint: brakes, braking: noise, brake_noise: squeal}
  expect: {fault: worn_pads, advice: book_a_garage}

- name: Metal on metal
  inputs: {complaint: brakes, braking: noise, brake_noise: grinding}
  expect: {fault: pads_gone, advice: do_not_drive}

- name: A judder
  inputs: {complaint: brakes, braking: judder}
  expect: {fault: uneven_discs, advice: book_a_garage}

- name: It pulls, on a soft tyre
  inputs: {complaint: brakes, braking: pulls, tyre_shortfall: 0.8}
  expect: {fault: soft_tyre, advice: fix_it_yourself}

- name: It pulls, on sound tyres
  inputs: {complaint: brakes, braking: pulls, tyre_shortfall: 0}
  expect: {fault: sticking_caliper, advice: do_not_drive}

- name: It drifts, on sound tyres
  inputs: {complaint: steering, handling: drifts, tyre_shortfall: 0.1}
  expect: {fault: alignment, advice: book_a_garage}

- name: It vibrates
  inputs: {complaint: steering, handling: vibrates}
  expect: {fault: wheel_balance, advice: book_a_garage}

- name: It drones
  inputs: {complaint: steering, handling: drones}
  expect: {fault: wheel_bearing, advice: garage_today}
