; What a rule says, until its attribute is settled. A higher rank wins.
(deftemplate proposal
   (slot rule)
   (slot value)
   (slot rank (default 1))
   (slot open (default FALSE)) ; the rule is not false, but may be unknown
   (slot voter (default 0))
   (multislot support) ; the training count of each class, or their number and mean
   (slot formula (default FALSE)) ; the value was computed
   (slot certainty (default 1.0))
   (multislot premise (default 1.0 1.0 1.0)))

(deffunction its (?fact ?slot) (fact-slot-value ?fact ?slot))

(deffunction having (?slot ?value ?facts)
   (bind ?found (create$))
   (foreach ?fact ?facts
      (if (eq (its ?fact ?slot) ?value) then (bind ?found (create$ ?found ?fact))))
   ?found)

(deffunction top-rank (?proposals)
   (bind ?rank 0)
   (foreach ?proposal ?proposals (bind ?rank (max ?rank (its ?proposal rank))))
   ?rank)

; A rule is in play if it is not false and no true rule outranks it. The true ones come first.
(deffunction in-play (?voter)
   (bind ?true (find-all-facts ((?p proposal)) (and (= ?p:voter ?voter) (not ?p:open))))
   (bind ?floor (top-rank ?true))
   (create$ (having rank ?floor ?true)
            (find-all-facts ((?p proposal)) (and (= ?p:voter ?voter) ?p:open (>= ?p:rank ?floor)))))

(deffunction one-each (?proposals)
   (bind ?rules (create$))
   (bind ?found (create$))
   (foreach ?proposal ?proposals
      (if (not (member$ (its ?proposal rule) ?rules))
         then
         (bind ?rules (create$ ?rules (its ?proposal rule)))
         (bind ?found (create$ ?found ?proposal))))
   ?found)

(deffunction values-of (?proposals)
   (bind ?values (create$))
   (foreach ?proposal ?proposals
      (bind ?value (its ?proposal value))
      (if (not (or (member$ ?value ?values) (one-of ?value ?values)))
         then (bind ?values (create$ ?values ?value))))
   ?values)

; Scores are lists with a number for each class.
(deffunction all-for (?value ?classes)
   (bind ?scores (create$))
   (foreach ?class ?classes
      (bind ?scores (create$ ?scores (if (eq ?class ?value) then 1.0 else 0.0))))
   ?scores)

(deffunction added (?scores ?weight ?more)
   (bind ?sums (create$))
   (foreach ?score ?scores
      (bind ?sums (create$ ?sums (+ ?score (* ?weight (nth$ ?score-index ?more))))))
   ?sums)

(deffunction sum-of (?scores) (+ 0.0 0.0 (expand$ ?scores)))

(deffunction divided (?scores ?whole)
   (bind ?shares (create$))
   (foreach ?score ?scores
      (bind ?shares (create$ ?shares (if (= ?whole 0) then 0.0 else (/ ?score ?whole)))))
   ?shares)

; Ties go to the class declared first.
(deffunction likeliest (?scores ?classes)
   (bind ?best (max (nth$ 1 ?scores) (expand$ ?scores)))
   (foreach ?score ?scores
      (if (>= ?score (- ?best 1e-9)) then (return (nth$ ?score-index ?classes)))))

(deffunction winner (?scores ?classes)
   (if (= (sum-of ?scores) 0)
      then nil
      else (likeliest (divided ?scores (sum-of ?scores)) ?classes)))

; Each class's share of the support. Without any, each rule counts once for its own value.
(deffunction shares (?rules ?classes)
   (bind ?counts (all-for nil ?classes))
   (foreach ?rule ?rules (bind ?counts (added ?counts 1.0 (its ?rule support))))
   (if (= (sum-of ?counts) 0)
      then (foreach ?rule (having formula FALSE ?rules)
         (bind ?counts (added ?counts 1.0 (all-for (its ?rule value) ?classes)))))
   (divided ?counts (sum-of ?counts)))

(deffunction mean-support (?rules)
   (bind ?sums (create$ 0.0 0.0))
   (bind ?means 0.0)
   (foreach ?rule ?rules
      (bind ?mean (nth$ 2 (its ?rule support)))
      (bind ?sums (added ?sums (nth$ 1 (its ?rule support)) (create$ ?mean 1.0)))
      (bind ?means (+ ?means ?mean)))
   (if (= (nth$ 2 ?sums) 0)
      then (/ ?means (length$ ?rules))
      else (/ (nth$ 1 ?sums) (nth$ 2 ?sums))))

(deffunction unsupported (?rules) (length$ (having support (create$) ?rules)))

; The status and the value that the rules in play give.
(deffunction verdict (?play ?classes)
   (bind ?true (having open FALSE ?play))
   (if (and (> (length$ (delete-member$ (values-of ?true) nil)) 1)
      (= (top-rank ?true) (top-rank ?play)))
      then (return (create$ conflict nil)))
   (if (> (length$ ?true) 0)
      then
      (bind ?values (values-of ?play))
      (if (and (= (length$ ?values) 1) (known ?values)) then (return (create$ decided ?values))))
   (if (or (empty ?play) (> (unsupported ?play) 0)) then (return (create$ undecided nil)))
   (bind ?rules (one-each ?play))
   (bind ?value
      (if (empty ?classes)
         then (mean-support ?rules)
         else (winner (shares ?rules ?classes) ?classes)))
   (create$ (if (eq ?value nil) then undecided else estimated) ?value))

(deffunction settled (?name ?verdict)
   (forget deciding)
   (forget proposal)
   (record ?name (nth$ 1 ?verdict) (nth$ 2 ?verdict)))

(deffunction by-rank (?name $?classes) (settled ?name (verdict (in-play 0) ?classes)))

; What a voter says. While it is open, ?rules are those that it may yet follow.
(deftemplate ballot (slot voter) (slot weight) (slot value) (multislot shares) (multislot rules))

; A voter abstains if none of its rules applies, or if they conflict.
(deffunction cast (?voter ?weight ?by-shares ?classes)
   (bind ?play (in-play ?voter))
   (bind ?verdict (verdict ?play ?classes))
   (bind ?status (nth$ 1 ?verdict))
   (bind ?value (nth$ 2 ?verdict))
   (bind ?rules (one-each ?play))
   (bind ?shares (if (and ?by-shares (neq ?value nil) (= (unsupported ?rules) 0))
      then (shares ?rules ?classes)
      else (all-for ?value ?classes)))
   (bind ?may-shift
      (and ?by-shares (not (empty (having open TRUE ?rules)))
         (< (unsupported ?rules) (length$ ?rules))))
   (if (or (eq ?status conflict) (and (eq ?status decided) (not ?may-shift)))
      then (bind ?rules (create$)))
   (assert (ballot (voter ?voter) (weight ?weight) (value ?value) (shares ?shares) (rules ?rules))))

; The most that an open rule can bring a class: an estimate may go to any that it counts.
(deffunction prospect (?rule ?place ?by-shares ?classes)
   (bind ?count (nth$ ?place (its ?rule support)))
   (if (and ?by-shares (known ?count))
      then (return (nth$ ?place (shares (create$ ?rule) ?classes))))
   (if (or (eq (its ?rule value) (nth$ ?place ?classes)) (holds > ?count 0)) then 1.0 else 0.0))

(deffunction gain (?ballot ?rival ?leader ?by-shares ?classes)
   (if (= ?rival ?leader) then (return 0.0))
   (if (empty (its ?ballot rules))
      then (return (- (nth$ ?rival (its ?ballot shares)) (nth$ ?leader (its ?ballot shares)))))
   (bind ?most 0.0)
   (foreach ?rule (its ?ballot rules)
      (bind ?cost (if ?by-shares then (prospect ?rule ?leader TRUE ?classes) else 0.0))
      (bind ?most (max ?most (- (prospect ?rule ?rival ?by-shares ?classes) ?cost))))
   ?most)

; Whether the leader wins even if each open voter does its worst, or abstains.
(deffunction is-safe (?leader ?ballots ?by-shares ?classes)
   (bind ?firm (having rules (create$) ?ballots))
   (if (= (length$ ?firm) (length$ (having value nil ?firm))) then (return FALSE))
   (bind ?leads (all-for nil ?classes))
   (bind ?whole 0.0)
   (foreach ?ballot ?ballots
      (bind ?gains (create$))
      (loop-for-count (?rival (length$ ?classes))
         (bind ?gains
            (create$ ?gains (gain ?ballot ?rival (member$ ?leader ?classes) ?by-shares ?classes))))
      (bind ?leads (added ?leads (its ?ballot weight) ?gains))
      (bind ?whole (+ ?whole (its ?ballot weight))))
   (eq (likeliest (divided ?leads ?whole) ?classes) ?leader))

(deffunction tally (?ballots ?classes)
   (bind ?sums (if (empty ?classes) then (create$ 0.0 0.0) else (all-for nil ?classes)))
   (foreach ?ballot ?ballots
      (if (neq (its ?ballot value) nil)
         then (bind ?sums (added ?sums (its ?ballot weight)
            (if (empty ?classes)
               then (create$ (its ?ballot value) 1.0)
               else (its ?ballot shares))))))
   (if (not (empty ?classes)) then (return (winner ?sums ?classes)))
   (if (= (nth$ 2 ?sums) 0) then nil else (/ (nth$ 1 ?sums) (nth$ 2 ?sums))))

(deffunction election (?name ?weights ?by-shares ?classes)
   (foreach ?weight ?weights (cast ?weight-index ?weight ?by-shares ?classes))
   (bind ?ballots (facts-of ballot))
   (bind ?open (find-all-facts ((?b ballot)) (not (empty ?b:rules))))
   (bind ?value (tally ?ballots ?classes))
   (bind ?status (if (empty (having value nil ?open)) then estimated else undecided))
   (if (eq ?value nil)
      then (bind ?status undecided)
      else (if (or (empty ?open)
         (and (not (empty ?classes)) (is-safe ?value ?ballots ?by-shares ?classes)))
         then (bind ?status decided)))
   (forget ballot)
   (settled ?name (create$ ?status (if (eq ?status undecided) then nil else ?value))))

(deffunction by-vote (?name ?weights $?classes) (election ?name ?weights FALSE ?classes))

(deffunction by-mean (?name ?weights $?classes)
   (election ?name ?weights (not (empty ?classes)) ?classes))
