; Unlike eq, this takes 1 for 1.0, and a symbol for its string.
(deffunction same (?a ?b)
   (if (neq (numberp ?a) (numberp ?b)) then (return FALSE))
   (if (numberp ?a) then (= ?a ?b) else (= (str-compare ?a ?b) 0)))

; Like every test, this is FALSE where a value is missing.
(deffunction holds (?sign ?a ?b)
   (if (not (known ?a ?b)) then (return FALSE))
   (if (eq ?sign =) then (return (same ?a ?b)))
   (if (eq ?sign <>) then (return (not (same ?a ?b))))
   (if (numberp ?a) then (funcall ?sign ?a ?b) else (funcall ?sign (str-compare ?a ?b) 0)))

(deffunction one-of (?value $?values)
   (foreach ?other ?values (if (holds = ?value ?other) then (return TRUE)))
   FALSE)

(deffunction none-of (?value $?values) (and (known ?value) (not (one-of ?value ?values))))

(deffunction at-least (?count $?truths) (>= (length$ (delete-member$ ?truths FALSE)) ?count))

; A value that is not on the scale is neither above nor below any other.
(deffunction on-scale (?sign ?a ?b $?scale)
   (bind ?one (member$ ?a ?scale))
   (bind ?other (member$ ?b ?scale))
   (and ?one ?other (funcall ?sign ?one ?other)))

(deffunction extreme-place (?sign ?values)
   (bind ?best 1)
   (foreach ?value ?values
      (if (holds ?sign ?value (nth$ ?best ?values)) then (bind ?best ?value-index)))
   ?best)

(deffunction extreme (?sign $?values)
   (if (lacking ?values) then ?*none* else (nth$ (extreme-place ?sign ?values) ?values)))

; The built-in lowcase knows only A to Z. These are other letters, each with its small form.
(deftemplate letters (multislot pairs))

; Text matches whatever its case or padding.
(deffunction fold (?value)
   (if (or (numberp ?value) (eq ?value nil)) then (return ?value))
   (bind ?text (str-cat " " ?value " "))
   (if (<> (str-length ?text) (str-byte-length ?text))
      then (do-for-fact ((?table letters)) TRUE
         (bind ?pairs ?table:pairs)
         (loop-for-count (?pair (div (length$ ?pairs) 2))
            (bind ?text
               (str-replace ?text (nth$ (- (* 2 ?pair) 1) ?pairs) (nth$ (* 2 ?pair) ?pairs))))))
   (foreach ?code (create$ 9 10 11 12 13 28 29 30 31)
      (bind ?text (str-replace ?text (format nil "%c" ?code) " ")))
   (while (str-index "  " ?text) (bind ?text (str-replace ?text "  " " ")))
   (lowcase (sub-string 2 (- (str-length ?text) 1) ?text)))

; Each of these gives a value in the form of its type, or nil if it does not fit.
(deffunction as-number (?value $?range)
   (if (or (not (numberp ?value)) (lacking ?value)) then (return nil))
   (if (or (= (length$ ?range) 0) (<= (nth$ 1 ?range) ?value (nth$ 2 ?range)))
      then (float ?value)
      else nil))

(deffunction as-boolean (?value)
   (if (one-of ?value 1 0) then (return (if (= ?value 1) then yes else no)))
   (bind ?place (member$ (sym-cat (lowcase (str-cat ?value))) (create$ yes no true false y n t f)))
   (if ?place then (if (oddp ?place) then yes else no) else nil))

(deffunction as-date (?value $?range)
   (if (numberp ?value) then (return nil))
   (bind ?parts (explode$ (str-replace (str-cat ?value) "-" " ")))
   (if (or (<> (length$ ?parts) 3) (<> (str-length ?value) 10) (neq (str-index "-" ?value) 5))
      then (return nil))
   (foreach ?part ?parts (if (not (integerp ?part)) then (return nil)))
   (bind ?date (date-of (day-number ?value)))
   (if (or (not (same ?date ?value)) (holds < ?date (nth$ 1 ?range))
      (holds > ?date (nth$ 2 ?range)))
      then nil
      else ?date))

(deffunction as-text (?value)
   (if (or (eq ?value nil) (one-of (fold ?value) "" "?")) then (return nil))
   (if (not (floatp ?value)) then (return (str-cat ?value)))
   (format nil
      (if (and (< (abs ?value) 1e16) (= ?value (integer ?value))) then "%.0f" else "%.12g") ?value))

; Text that is just how a number is written is that number, and a whole number is an integer.
(deffunction as-any (?value)
   (if (and (lexemep ?value) (neq ?value nil) (str-index (sub-string 1 1 ?value) "-0123456789"))
      then
      (bind ?number (string-to-field ?value))
      (if (and (numberp ?number) (eq (str-cat ?number) (str-cat ?value)))
         then (bind ?value ?number)))
   (if (and (floatp ?value) (< (abs ?value) 1e16) (= ?value (integer ?value)))
      then (integer ?value)
      else ?value))

; The listed value that is spelt so, or else the only one that the function ?key makes alike.
(deffunction as-choice (?value ?key $?choices)
   (if (or (eq ?value nil) (member$ ?value ?choices)) then (return ?value))
   (bind ?alike (create$))
   (foreach ?choice ?choices
      (if (same (as-any ?value) (as-any ?choice)) then (return ?choice))
      (if (eq (funcall ?key (str-cat ?value)) (funcall ?key (str-cat ?choice)))
         then (bind ?alike (create$ ?alike ?choice))))
   (if (= (length$ ?alike) 1) then (nth$ 1 ?alike) else nil))

(deffunction as-choice-or-other (?value $?choices)
   (bind ?choice (as-choice ?value fold ?choices))
   (if (or (neq ?choice nil) (one-of (fold ?value) ?*gap-words*))
      then ?choice
      else (as-text ?value)))

(deffunction plain (?value) (fold (as-any ?value)))

; Takes pairs of another spelling and the value that it means.
(deffunction respelt (?value $?pairs)
   (loop-for-count (?pair (div (length$ ?pairs) 2))
      (if (holds = (plain ?value) (nth$ (- (* 2 ?pair) 1) ?pairs))
         then (return (nth$ (* 2 ?pair) ?pairs))))
   ?value)
