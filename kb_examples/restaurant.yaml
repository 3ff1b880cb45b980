# Whether to wait for a table in a restaurant.
# The tree is from Russell and Norvig, Artificial Intelligence: A Modern Approach.
goal: WillWait
tree:
  ask: Patrons
  question: How full is the restaurant?
  branches:
    None: {then: no, because: An empty restaurant is a bad sign}
    Some: {then: yes, because: There is a table now}
    Full:
      ask: WaitEstimate
      question: How many minutes is the wait?
      branches:
        0-10: yes
        10-30:
          ask: Hungry
          question: Are we hungry?
          branches:
            no: yes
            yes:
              ask: Alternate
              question: Is there another restaurant nearby?
              branches:
                no: yes
                yes:
                  ask: Raining
                  question: Is it raining?
                  branches:
                    no: no
                    yes: {then: yes, because: Waiting beats walking in the rain}
        30-60:
          ask: Alternate
          branches:
            no:
              ask: Reservation
              question: Have we a reservation?
              branches:
                yes: yes
                no:
                  ask: Bar
                  question: Is there a bar to wait in?
                  branches: {no: no, yes: yes}
            yes:
              ask: FriSat
              question: Is it Friday or Saturday?
              branches:
                no: no
                yes: {then: yes, because: At the weekend the others are full too}
        ">60": no
