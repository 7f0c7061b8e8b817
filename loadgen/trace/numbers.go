package trace

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var missingWords = []string{
	"", "nan", "null", "undefined", "none", "n/a", "na", "no data", "-", "–", "—",
	"#n/a", "#div/0!", "#value!", "#ref!", "#num!",
}

func isMissing(cell string) bool {
	return (cell == "" || !isDigit(cell[0])) && slices.Contains(missingWords, strings.ToLower(cell))
}

// number is a cell such as 6.19K req/s, before its decimal mark is known.
type number struct {
	digits string
	times  float64
	suffix string
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?(` +
		`\d+([.,]\d+)?|[.,]\d+|\d+\.|` + // no groups
		`[1-9]\d{0,2}(` +
		`(,\d\d,\d{3}|(,\d{3})+)(\.\d+)?|` + // 1,23,456.7 or 123,456.7
		`(\.\d{3})+(,\d+)?|` + // 123.456,7
		`([ '’\x{a0}\x{202f}]\d{3})+([.,]\d+)?` + // 123 456.7
		`))$`)
	numberParts = regexp.MustCompile(`^([-+]?[\d.,'’ \x{a0}\x{202f}]*\d\.?)` + // digits
		`([eE][-+]?\d+)?[\s\x{a0}]*` + // exponent
		`([\pL%/][\pL%/ ]{0,24})?$`) // suffix
	multiplier = regexp.MustCompile(`^(K|k|Mil|M|m)(?: *((?:req|op|c/|/|rp).*))?$`)
	multiples  = map[string]float64{"K": 1e3, "k": 1e3, "Mil": 1e6, "M": 1e6, "m": 1e-3}
	grouping   = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
)

func splitNumber(cell string) (number, bool) {
	if plainNumber.MatchString(cell) {
		return number{digits: grouping.Replace(cell), times: 1}, true
	}
	m := numberParts.FindStringSubmatch(cell)
	if m == nil || !plainNumber.MatchString(m[1]) {
		return number{}, false
	}
	times, err := strconv.ParseFloat("1"+m[2], 64)
	n := number{digits: grouping.Replace(m[1]), times: times, suffix: m[3]}
	// A lone m could be minutes, millions or thousandths.
	if k := multiplier.FindStringSubmatch(n.suffix); k != nil && n.suffix != "m" {
		n.times *= multiples[k[1]]
		n.suffix = k[2]
	}
	return n, err == nil
}

var otherMark = map[Decimal]Decimal{Point: Comma, Comma: Point}

// mark is the last mark in the digits, and whether it is sure to be what Decimal says.
// In 1,234 it is not.
func (n number) mark() (decimal Decimal, sure bool) {
	digits := strings.TrimLeft(n.digits, "+-")
	i := strings.LastIndexAny(digits, ".,")
	if i < 0 {
		return "", false
	}
	decimal = Point
	if digits[i] == ',' {
		decimal = Comma
	}
	if repeated := strings.IndexByte(digits, digits[i]) < i; repeated {
		return otherMark[decimal], true
	}
	before, after := i, len(digits)-i-1
	couldGroup := after == 3 && before >= 1 && before <= 3 && digits[0] != '0' && n.times == 1
	return decimal, !couldGroup
}

// value is NaN for a cell that had no number.
func (n number) value(decimal Decimal) float64 {
	if n.digits == "" {
		return math.NaN()
	}
	digits := strings.ReplaceAll(n.digits, ",", "")
	if decimal == Comma {
		digits = strings.ReplaceAll(strings.ReplaceAll(n.digits, ".", ""), ",", ".")
	}
	v, _ := strconv.ParseFloat(digits, 64) // too many digits give infinity, which is past the limit
	return v * n.times
}

// decimal settles the mark of a column's numbers.
func (r reader) decimal(t *table, column int, numbers []number) (Decimal, error) {
	decimal := r.Decimal
	by := "`decimal` (--decimal) says " + string(r.Decimal)
	for i, n := range numbers {
		mark, sure := n.mark()
		switch {
		case !sure:
		case decimal == "":
			decimal = mark
			by = fmt.Sprintf("line %d has a decimal %s", t.rows[i].line, mark)
		case decimal != mark:
			return "", fmt.Errorf("line %d: %.40q is written for a decimal %s, but %s",
				t.rows[i].line, t.rows[i].cell(column), mark, by)
		}
	}
	if decimal != "" {
		return decimal, nil
	}
	return r.inferDecimal(t, column, numbers)
}

// inferDecimal settles the mark of a column in which no one number shows it.
func (r reader) inferDecimal(t *table, column int, numbers []number) (Decimal, error) {
	firstMarked := -1
	var wholeHundreds, padded bool
	for i, n := range numbers {
		if !strings.ContainsAny(n.digits, ".,") {
			wholeHundreds = wholeHundreds || len(n.digits) == 3
			continue
		}
		padded = padded || strings.HasSuffix(n.digits, "0")
		if firstMarked < 0 {
			firstMarked = i
		}
	}
	if firstMarked < 0 {
		return Point, nil
	}
	n, row := numbers[firstMarked], t.rows[firstMarked]
	mark, _ := n.mark()
	// Semicolons, and dates with the year last, come from where a point may group thousands.
	pointMayGroup := t.separator == ';' || t.separator != ',' && t.localDates
	switch {
	case wholeHundreds && padded: // what pads a fraction to 1,200 would not write 950
		return otherMark[mark], nil
	case mark == Point && !wholeHundreds && !pointMayGroup:
		return Point, nil
	case t.monthFirst: // where the month comes first, a comma groups thousands
		return Point, nil
	case r.Options.Unit == Count || r.Options.Unit == Counter:
		r.note("%.40q is read as %v, since requests are counted whole. To read %v, set %s.",
			row.cell(column), n.value(otherMark[mark]), n.value(mark), setting("decimal", mark))
		return otherMark[mark], nil
	}
	return "", fmt.Errorf("line %d: the %s in %.40q could group thousands or be a decimal mark: "+
		"set %s to read %v, or %s to read %v", row.line, mark, row.cell(column),
		setting("decimal", Point), n.value(Point), setting("decimal", Comma), n.value(Comma))
}

// values is a column of numbers, with NaN where one is missing.
type values struct {
	column int
	all    []float64
	suffix string
	broken error
}

// values reads a column, unless it is mostly text.
func (r reader) values(t *table, column int) (v values, ok bool) {
	const surelyText = 100 // assumed: with so many more cells of text than numbers, the rest need not be read
	v.column = column
	numbers := make([]number, len(t.rows))
	var good, bad int
	for i, row := range t.rows {
		cell := row.cell(column)
		if isMissing(cell) {
			continue
		}
		n, isNumber := splitNumber(cell)
		numbers[i] = n
		if isNumber {
			good++
		} else {
			bad++
		}
		if bad > good+surelyText {
			return values{}, false
		}
		v.suffix = cmp.Or(v.suffix, n.suffix)
		switch {
		case v.broken != nil:
		case !isNumber:
			v.broken = fmt.Errorf("line %d: %.40q is not a number: correct it, or empty the cell to make it a gap",
				row.line, cell)
		case n.suffix != "" && n.suffix != v.suffix:
			v.broken = fmt.Errorf("line %d: %.40q is not in %q like those before it: want one unit in a column",
				row.line, cell, v.suffix)
		}
	}
	decimal, err := r.decimal(t, column, numbers)
	v.broken = cmp.Or(v.broken, err)
	v.all = make([]float64, len(numbers))
	for i, n := range numbers {
		v.all[i] = n.value(decimal)
	}
	return v, good > 0 && good >= bad
}
