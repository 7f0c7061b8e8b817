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

var missingWords = []string{"", "nan", "null", "undefined", "none", "n/a", "na", "no data", "-", "–", "—", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"}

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
	plainNumber = regexp.MustCompile(`^[-+]?(\d+([.,]\d+)?|[.,]\d+|\d+\.|[1-9]\d{0,2}((,\d\d,\d{3}|(,\d{3})+)(\.\d+)?|(\.\d{3})+(,\d+)?|([ '’\x{a0}\x{202f}]\d{3})+([.,]\d+)?))$`)
	numberParts = regexp.MustCompile(`^([-+]?[\d.,'’ \x{a0}\x{202f}]*\d\.?)([eE][-+]?\d+)?[\s\x{a0}]*([\pL%/][\pL%/ ]{0,24})?$`)
	multiplier  = regexp.MustCompile(`^(K|k|Mil|M|m)(?: *((?:req|op|c/|/|rp).*))?$`)
	multiples   = map[string]float64{"K": 1e3, "k": 1e3, "Mil": 1e6, "M": 1e6, "m": 1e-3}
	grouping    = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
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
	n := number{grouping.Replace(m[1]), times, m[3]}
	// A lone m could be minutes, millions or thousandths.
	if k := multiplier.FindStringSubmatch(n.suffix); k != nil && n.suffix != "m" {
		n.times, n.suffix = n.times*multiples[k[1]], k[2]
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
	if decimal = Point; digits[i] == ',' {
		decimal = Comma
	}
	if strings.IndexByte(digits, digits[i]) < i {
		return otherMark[decimal], true
	}
	return decimal, len(digits)-i != 4 || i == 0 || i > 3 || digits[0] == '0' || n.times != 1
}

func (n number) value(decimal Decimal) float64 {
	digits := strings.ReplaceAll(n.digits, ",", "")
	if decimal == Comma {
		digits = strings.ReplaceAll(strings.ReplaceAll(n.digits, ".", ""), ",", ".")
	}
	v, _ := strconv.ParseFloat(digits, 64) // too many digits give infinity, which is past the limit
	return v * n.times
}

// decimal settles the mark of a column's numbers.
func (r reader) decimal(t *table, column int, numbers []number) (Decimal, error) {
	decimal, by := r.Decimal, "`decimal` (--decimal) says "+string(r.Decimal)
	open, whole, padded := -1, false, false
	for i, n := range numbers {
		switch mark, sure := n.mark(); {
		case mark == "":
			whole = whole || len(n.digits) == 3
		case !sure:
			if padded = padded || strings.HasSuffix(n.digits, "0"); open < 0 {
				open = i
			}
		case decimal == "":
			decimal, by = mark, fmt.Sprintf("line %d has a decimal %s", t.rows[i].line, mark)
		case decimal != mark:
			return "", fmt.Errorf("line %d: %.40q is written for a decimal %s, but %s", t.rows[i].line, t.rows[i].cell(column), mark, by)
		}
	}
	if decimal != "" || open < 0 {
		return cmp.Or(decimal, Point), nil
	}
	mark, _ := numbers[open].mark()
	switch {
	case whole && padded: // what pads a fraction to 1,200 would not write 950
		return otherMark[mark], nil
	case mark == Point && !whole && t.separator != ';' && (t.separator == ',' || !t.localDates):
		return Point, nil // nothing in the file is from where a point groups thousands
	}
	n := numbers[open]
	return "", fmt.Errorf("line %d: the %s in %.40q could group thousands or be a decimal mark: set %s to read %v, or %s to read %v",
		t.rows[open].line, mark, t.rows[open].cell(column), setting("decimal", Point), n.value(Point), setting("decimal", Comma), n.value(Comma))
}

// values is a column of numbers, with NaN where one is missing.
type values struct {
	all    []float64
	suffix string
	broken error
}

// values reads a column, unless it is mostly text.
func (r reader) values(t *table, column int) (v values, ok bool) {
	numbers := make([]number, len(t.rows))
	var good, bad int
	for i, row := range t.rows {
		cell := row.cell(column)
		if isMissing(cell) {
			continue
		}
		n, ok := splitNumber(cell)
		if numbers[i] = n; ok {
			good++
		} else if bad++; v.broken == nil {
			v.broken = fmt.Errorf("line %d: %.40q is not a number: correct it, or empty the cell to make it a gap", row.line, cell)
		}
		if bad > good+100 {
			return values{}, false
		}
		if v.suffix = cmp.Or(v.suffix, n.suffix); n.suffix != v.suffix && n.suffix != "" && v.broken == nil {
			v.broken = fmt.Errorf("line %d: %.40q is not in %q like those before it: want one unit in a column", row.line, cell, v.suffix)
		}
	}
	decimal, err := r.decimal(t, column, numbers)
	v.broken = cmp.Or(v.broken, err)
	v.all = make([]float64, len(numbers))
	for i, n := range numbers {
		if v.all[i] = math.NaN(); n.digits != "" {
			v.all[i] = n.value(decimal)
		}
	}
	return v, good > 0 && good >= bad
}
