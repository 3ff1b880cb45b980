; Each attribute or group of relations has its turn, after all that it reads.
(defrule next-turn
   (declare (salience -100))
   ?turns <- (turns ?next $?later)
   =>
   (retract ?turns)
   (forget deciding)
   (assert (turns ?later) (deciding ?next)))

; How a derived attribute ended: decided, estimated, undecided or conflict.
(deftemplate outcome (slot name) (slot status) (slot value))

(deffunction facts-of (?name) (find-all-facts ((?fact ?name)) TRUE))

(deffunction forget (?name) (foreach ?fact (facts-of ?name) (retract ?fact)))

(deffunction fields (?fact) (fact-slot-value ?fact implied))

(deffunction field (?fact ?place) (nth$ ?place (fields ?fact)))

(deffunction known ($?values) (not (member$ nil ?values)))

; Bad input ends the run without an answer.
(deffunction refuse ($?words)
   (printout stderr (str-cat (expand$ ?words)) crlf)
   (forget turns)
   nil)

; Takes back what was asserted for an input, to be checked.
(deffunction given (?name)
   (bind ?values (create$))
   (foreach ?fact (facts-of ?name) (bind ?values (create$ ?values (fields ?fact))) (retract ?fact))
   (if (> (length$ ?values) 1) then (return (refuse ?name " has more than one value")))
   (nth$ 1 ?values))

(deffunction checked (?name ?given ?value)
   (if (and (neq ?given nil) (eq ?value nil)) then (refuse ?name " cannot be " ?given))
   (if (eq ?value nil) then (assert (gaps)))
   ?value)

(deffunction overlooked (?name ?given ?value)
   (if (and (neq ?given nil) (eq ?value nil))
      then (printout stdwrn ?name ": " ?given " is not listed, so it counts as unknown" crlf))
   (checked ?name ?value ?value))

(deffunction expect ($?names)
   (foreach ?fact (get-fact-list)
      (bind ?name (fact-relation ?fact))
      (if (and (member$ implied (fact-slot-names ?fact))
               (not (member$ ?name (create$ deciding turns ?names))))
         then (printout stdwrn "the rules take no input called " ?name crlf))))

; Other rules see only a value that is decided.
(deffunction record (?name ?status ?value)
   (forget ?name)
   (assert (outcome (name ?name) (status ?status) (value ?value)))
   (if (eq ?status decided) then (return ?value))
   (assert (gaps))
   nil)

(deffunction computed (?name ?value)
   (record ?name (if (eq ?value nil) then undecided else decided) ?value))

(deffunction report (?name)
   (do-for-fact ((?goal outcome)) (eq ?goal:name ?name)
      (switch ?goal:status
         (case decided then (println ?name " = " ?goal:value))
         (case estimated then (println ?name " = " ?goal:value " (estimated)"))
         (default (println ?name ": " ?goal:status)))))

(deffunction report-facts (?name)
   (foreach ?fact (facts-of ?name) (println "(" ?name " " (implode$ (fields ?fact)) ")")))
