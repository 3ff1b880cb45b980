; A certainty factor between the bounds that unknown inputs leave it: lowest, present, highest.
(deftemplate belief (slot name) (slot value) (multislot factors))

(deffunction crisp (?true ?false)
   (if ?true
      then (create$ 1.0 1.0 1.0)
      else (if ?false then (create$ -1.0 -1.0 -1.0) else (create$ -1.0 0.0 1.0))))

(deffunction negated (?belief)
   (create$ (- 0.0 (nth$ 3 ?belief)) (- 0.0 (nth$ 2 ?belief)) (- 0.0 (nth$ 1 ?belief))))

(deffunction sorted-end (?end ?beliefs)
   (bind ?factors (create$))
   (foreach ?x ?beliefs
      (if (= (mod (- ?x-index ?end) 3) 0) then (bind ?factors (create$ ?factors ?x))))
   (sort > ?factors))

; The certainty of m of n parts is the m-th largest, so a conjunction's is the minimum.
(deffunction largest (?m $?beliefs)
   (bind ?place (- (div (length$ ?beliefs) 3) ?m -1))
   (create$ (nth$ ?place (sorted-end 1 ?beliefs))
            (nth$ ?place (sorted-end 2 ?beliefs))
            (nth$ ?place (sorted-end 3 ?beliefs))))

(deffunction belief-in (?name $?values)
   (bind ?beliefs (crisp FALSE TRUE))
   (do-for-all-facts ((?b belief)) (and (eq ?b:name ?name) (member$ ?b:value ?values))
      (bind ?beliefs (create$ ?beliefs ?b:factors)))
   (largest 1 ?beliefs))

; A rule fires if its premise is above 0.2, and gives premise times certainty.
(deffunction evidence (?value)
   (bind ?beliefs (create$))
   (foreach ?rule (one-each (having value ?value (in-play 0)))
      (bind ?gives (create$))
      (foreach ?x (if (its ?rule open) then (crisp FALSE FALSE) else (its ?rule premise))
         (bind ?gives (create$ ?gives (if (> ?x 0.2) then (* ?x (its ?rule certainty)) else 0.0))))
      (bind ?beliefs (create$ ?beliefs (sort > ?gives))))
   ?beliefs)

; MYCIN's combination, or ?clash if +1 meets -1.
(deffunction combined (?factors ?clash)
   (if (and (one-of 1 ?factors) (one-of -1 ?factors)) then (return ?clash))
   (bind ?for 0.0)
   (bind ?against 0.0)
   (foreach ?x ?factors
      (if (> ?x 0)
         then (bind ?for (- (+ ?for ?x) (* ?for ?x)))
         else (bind ?against (+ ?against ?x (* ?against ?x)))))
   (bind ?doubt (- 1.0 (min ?for (- 0.0 ?against))))
   (if (= ?doubt 0)
      then 0.0
      else (string-to-field (format nil "%.12f" (/ (+ ?for ?against) ?doubt)))))

; The most certain value is decided once no unknown input could put another first.
(deffunction by-certainty (?name ?is-yes-no $?classes)
   (bind ?status decided)
   (bind ?present (create$))
   (foreach ?class ?classes
      (bind ?evidence (evidence ?class))
      (bind ?lows (sorted-end 1 ?evidence))
      (bind ?highs (sorted-end 3 ?evidence))
      (if (and (one-of 1 ?highs) (one-of -1 ?lows) (eq ?status decided))
         then (bind ?status undecided))
      (if (and (one-of 1 ?lows) (one-of -1 ?highs)) then (bind ?status conflict))
      (bind ?factors (if (and ?is-yes-no (eq ?class no))
         then (negated (belief-in ?name yes))
         else (create$ (combined ?lows -1.0) (combined (sorted-end 2 ?evidence) 0.0)
            (combined ?highs 1.0))))
      (assert (belief (name ?name) (value ?class) (factors ?factors)))
      (bind ?present (create$ ?present (nth$ 2 ?factors))))
   (bind ?leader (likeliest ?present ?classes))
   (bind ?worst (create$))
   (foreach ?class ?classes
      (bind ?worst
         (create$ ?worst (nth$ (if (eq ?class ?leader) then 1 else 3) (belief-in ?name ?class)))))
   (if (and (eq ?status decided)
            (or (<= (nth$ 1 (belief-in ?name ?leader)) 0.2)
               (neq (likeliest ?worst ?classes) ?leader)))
      then (bind ?status undecided))
   (settled ?name (create$ ?status (if (eq ?status decided) then ?leader else nil))))
