; Patterns match only what is identical, so facts hold each word in its first spelling.
(deffunction term (?value)
   (bind ?value (as-any ?value))
   (if (or (numberp ?value) (member$ ?value ?*spellings*)) then (return ?value))
   (bind ?place (member$ (fold ?value) ?*words*))
   (if ?place then (nth$ ?place ?*spellings*) else ?value))

(deffunction stated (?name ?given ?value)
   (if (eq ?value nil) then (return (refuse "a fact of " ?name " cannot hold " ?given)))
   (bind ?value (term ?value))
   (if (and (lexemep ?value) (not (member$ ?value ?*spellings*)))
      then
      (bind ?*words* (create$ ?*words* (fold ?value)))
      (bind ?*spellings* (create$ ?*spellings* ?value)))
   ?value)

; Takes back a fact that was asserted, if its checked form is another.
(deffunction is-replaced (?fact ?values)
   (if (<> (length$ (fields ?fact)) (length$ ?values))
      then (refuse "a fact of " (fact-relation ?fact) " has the wrong number of values"))
   (if (or (not (known ?values)) (eq ?values (fields ?fact))) then (return FALSE))
   (retract ?fact)
   TRUE)

(deffunction fits (?fields ?values)
   (foreach ?value ?values (if (neq ?value nil (nth$ ?value-index ?fields)) then (return FALSE)))
   TRUE)

; The facts that hold these values, where nil stands for any.
(deffunction matching (?name $?values)
   (bind ?given (delete-member$ ?values nil))
   (if (= (length$ ?given) 0) then (return (facts-of ?name)))
   (bind ?first (nth$ 1 ?given))
   (bind ?place (member$ ?first ?values))
   (find-all-facts ((?fact ?name))
      (and (eq (nth$ ?place ?fact:implied) ?first) (fits ?fact:implied ?values))))

(deffunction empty (?matches) (= (length$ ?matches) 0))

; The matches that are certain, or nil if an unknown value could add to them.
(deffunction complete (?certain ?possible)
   (if (and (known ?possible) (= (length$ ?certain) (length$ ?possible)))
      then ?certain
      else (create$ nil)))

(deffunction count-of (?matches) (if (known ?matches) then (float (length$ ?matches)) else ?*none*))

(deftemplate scale (multislot words))

; Words that are all on one ordered list compare by it, and others by the alphabet.
(deffunction ranks ($?values)
   (bind ?words (create$))
   (foreach ?value ?values (bind ?words (create$ ?words (plain ?value))))
   (do-for-fact ((?scale scale)) (subsetp ?words ?scale:words)
      (bind ?ranks (create$))
      (foreach ?word ?words (bind ?ranks (create$ ?ranks (member$ ?word ?scale:words))))
      (bind ?words ?ranks))
   ?words)

(deffunction ranked (?sign ?a ?b)
   (bind ?ranks (ranks ?a ?b))
   (holds ?sign (nth$ 1 ?ranks) (nth$ 2 ?ranks)))

(deffunction extreme-term (?sign ?terms)
   (if (or (empty ?terms) (not (known ?terms))) then (return ?*none*))
   (nth$ (extreme-place ?sign (ranks ?terms)) ?terms))
