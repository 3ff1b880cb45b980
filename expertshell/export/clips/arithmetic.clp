; Within arithmetic, infinity stands for no value, since + - and * pass it on.
(defglobal ?*none* = (* 1e308 10.0))

(deffunction finite (?x) (if (and (floatp ?x) (<> (- ?x ?x) 0.0)) then nil else ?x))

(deffunction lacking ($?operands)
   (foreach ?x ?operands (if (eq (finite ?x) nil) then (return TRUE)))
   FALSE)

(deffunction quotient (?a ?b) (if (or (lacking ?a ?b) (= ?b 0)) then ?*none* else (/ ?a ?b)))

(deffunction root (?x) (if (or (lacking ?x) (< ?x 0)) then ?*none* else (sqrt ?x)))

(deffunction round-down (?x)
   (if (or (lacking ?x) (> (abs ?x) 5e15)) then (return (float ?x)))
   (bind ?whole (float (integer ?x)))
   (if (> ?whole ?x) then (- ?whole 1.0) else ?whole))

(deffunction round-up (?x) (- 0.0 (round-down (- 0.0 ?x))))

(deffunction power (?a ?b)
   (if (lacking ?a ?b) then (return ?*none*))
   (if (= ?b 0) then (return 1.0))
   (if (or (and (= ?a 0) (< ?b 0)) (and (< ?a 0) (<> ?b (round-down ?b)))) then (return ?*none*))
   (** ?a ?b))

; The built-in mod rounds on the way, and takes the sign of the dividend.
(deffunction modulo (?a ?b)
   (if (or (lacking ?a ?b) (= ?b 0)) then (return ?*none*))
   (bind ?rest (abs (float ?a)))
   (bind ?step (abs (float ?b)))
   (while (<= (* 2.0 ?step) ?rest) (bind ?step (* 2.0 ?step)))
   (while (>= ?step (abs ?b))
      (if (>= ?rest ?step) then (bind ?rest (- ?rest ?step)))
      (bind ?step (/ ?step 2.0)))
   (if (< ?a 0) then (bind ?rest (- 0.0 ?rest)))
   (if (and (<> ?rest 0) (neq (< ?rest 0) (< ?b 0))) then (+ ?rest ?b) else ?rest))

; Rounds the decimal that a number is written as, so 2.675 gives 2.68. Halves go away from zero.
(deffunction rounded (?x ?places)
   (if (or (lacking ?x ?places) (> (abs ?places) 999999)) then (return ?*none*))
   (foreach ?decimals (create$ 14 15 16)
      (bind ?text (format nil (str-cat "%." ?decimals "e") (abs (float ?x))))
      (if (= (string-to-field ?text) (abs ?x)) then (break)))
   (bind ?parts (explode$ (str-replace (str-replace ?text "." "") "e" " ")))
   (bind ?kept (+ (nth$ 2 ?parts) 1 (integer ?places)))
   (bind ?dropped (- (str-index "e" ?text) 2 ?kept))
   (if (and (> ?kept 700) (<> ?x 0)) then (return ?*none*))
   (if (<= ?dropped 0) then (return (float ?x)))
   (if (< ?kept 0) then (return 0.0))
   (bind ?unit (integer (** 10 ?dropped)))
   (bind ?units (div (+ (nth$ 1 ?parts) (div ?unit 2)) ?unit))
   (string-to-field (str-cat (if (< ?x 0) then "-" else "") ?units "e" (- 0 (integer ?places)))))

; Shewchuk's exact sum, rounded once: the order of the facts cannot change it.
(deffunction total (?terms)
   (if (not (known ?terms)) then (return ?*none*))
   (bind ?parts (create$))
   (foreach ?term ?terms
      (bind ?x (float ?term))
      (bind ?kept (create$))
      (foreach ?y ?parts
         (bind ?sum (+ ?x ?y))
         (bind ?lost (if (< (abs ?x) (abs ?y)) then (- ?x (- ?sum ?y)) else (- ?y (- ?sum ?x))))
         (if (<> ?lost 0) then (bind ?kept (create$ ?lost ?kept)))
         (bind ?x ?sum))
      (if (lacking ?x) then (return ?*none*))
      (bind ?parts (create$ ?x))
      (foreach ?y ?kept (bind ?parts (create$ ?y ?parts))))
   (bind ?sum 0.0)
   (bind ?lost 0.0)
   (bind ?left (length$ ?parts))
   (while (and (> ?left 0) (= ?lost 0))
      (bind ?x ?sum)
      (bind ?sum (+ ?x (nth$ ?left ?parts)))
      (bind ?lost (- (nth$ ?left ?parts) (- ?sum ?x)))
      (bind ?left (- ?left 1)))
   (bind ?beyond (+ ?sum (* 2.0 ?lost)))
   (if (and (> ?left 0) (eq (< ?lost 0) (< (nth$ ?left ?parts) 0))
      (= (* 2.0 ?lost) (- ?beyond ?sum)))
      then ?beyond
      else ?sum))

; A date is a symbol such as 2024-01-31.
(deffunction date-part (?date ?from ?to)
   (if (lacking ?date) then ?*none* else (float (string-to-field (sub-string ?from ?to ?date)))))

(deffunction year-of (?date) (date-part ?date 1 4))

(deffunction month-of (?date) (date-part ?date 6 7))

; Days are counted from 0000-03-01, so that the leap day ends a year.
(deffunction days-before (?year) (+ (* 365 ?year) (div ?year 4) (div ?year -100) (div ?year 400)))

(deffunction day-number (?date)
   (bind ?months (integer (+ (* 12 (year-of ?date)) (month-of ?date) -3)))
   (+ (days-before (div ?months 12)) (div (+ (* 153 (mod ?months 12)) 2) 5)
      (date-part ?date 9 10) -1))

(deffunction date-of (?day)
   (if (or (lacking ?day) (< ?day 306) (> ?day 3652364)) then (return ?*none*))
   (bind ?year (div ?day 365))
   (while (> (days-before ?year) ?day) (bind ?year (- ?year 1)))
   (bind ?rest (integer (- ?day (days-before ?year))))
   (bind ?month (div (+ (* 5 ?rest) 2) 153))
   (sym-cat (format nil "%04d-%02d-%02d"
      (+ ?year (div ?month 10)) (+ (mod (+ ?month 2) 12) 1)
         (- ?rest (div (+ (* 153 ?month) 2) 5) -1))))

(deffunction plus (?a ?b)
   (if (lexemep ?a) then (return (date-of (+ (day-number ?a) (round-down ?b)))))
   (if (lexemep ?b) then (plus ?b ?a) else (+ (float ?a) ?b)))

(deffunction minus (?a ?b)
   (if (lacking ?a ?b) then (return ?*none*))
   (if (lexemep ?b) then (- (day-number ?a) (day-number ?b)) else (plus ?a (- 0.0 ?b))))

(deffunction months-between (?start ?end)
   (if (lacking ?start ?end) then (return ?*none*))
   (if (< (str-compare ?end ?start) 0) then (return (- 0.0 (months-between ?end ?start))))
   (+ (* 12 (- (year-of ?end) (year-of ?start)))
      (- (month-of ?end) (month-of ?start))
      (if (< (date-part ?end 9 10) (date-part ?start 9 10)) then -1 else 0)))

(deffunction years-between (?start ?end)
   (if (lacking ?start ?end) then ?*none* else (float (div (months-between ?start ?end) 12))))
