package scenarios

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTableRows = 1_000_000 // a stated limit

// table is the columns of a CSV file that a request uses. Errors about it never
// show a cell, which may be a user's token.
type table struct {
	columns [][]string
	// lines has each row's line in the file.
	lines []int
}

func readTable(file string, names []string) (table, error) {
	data, err := readFile(file, maxBody)
	if err != nil {
		return table{}, err
	}
	data, err = decodeText(data)
	if err != nil || !utf8.Valid(data) {
		return table{}, errors.New("it is not UTF-8: save it as CSV in UTF-8")
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// The separator is the one that makes a header of the names. A header of one
	// cell shows none, and is left to the comma.
	var best *csv.Reader
	var header []string
	for _, separator := range ",;\t" {
		in := csv.NewReader(bytes.NewReader(data))
		in.Comma = separator
		in.FieldsPerRecord = -1 // a title may have any number
		in.TrimLeadingSpace = separator != '\t'
		if found := findHeader(in, names); len(found) > len(header) {
			best, header = in, found
		}
	}
	if best == nil {
		return table{}, fmt.Errorf("want a first row that names the columns %.80q, "+
			"separated by commas, semicolons or tabs", names)
	}
	return readColumns(best, header, names)
}

// findHeader reads up to the row that has all the names, past any title.
func findHeader(in *csv.Reader, names []string) []string {
	const mostTitleRows = 20 // assumed
	for range mostTitleRows {
		row, err := readRow(in)
		lacks := func(name string) bool { return len(columnsNamed(row, name)) == 0 }
		if err == nil && !slices.ContainsFunc(names, lacks) {
			return row
		}
	}
	return nil
}

// columnsNamed lists the columns that have a name, in any case.
func columnsNamed(header []string, name string) (columns []int) {
	for i, cell := range header {
		if strings.EqualFold(cell, name) {
			columns = append(columns, i)
		}
	}
	return columns
}

func readRow(in *csv.Reader) ([]string, error) {
	row, err := in.Read()
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	return row, err
}

func blank(cells []string) bool { return strings.Join(cells, "") == "" }

func readColumns(in *csv.Reader, header, names []string) (table, error) {
	var wanted []int
	for _, name := range names {
		columns := columnsNamed(header, name)
		if len(columns) > 1 {
			return table{}, fmt.Errorf("two columns are named %.80q: want one", name)
		}
		wanted = append(wanted, columns...)
	}
	t := table{columns: make([][]string, len(names))}
	for {
		row, err := readRow(in)
		switch {
		case errors.Is(err, io.EOF) && len(t.lines) == 0:
			return table{}, errors.New("it has only a header: want rows of values")
		case errors.Is(err, io.EOF):
			return t, nil
		case err != nil:
			return table{}, fmt.Errorf(`%w: want quotes around such a value, and "" for a quote in it`, err)
		case blank(row) || slices.Equal(row, header): // joined exports repeat it
			continue
		case len(t.lines) == maxTableRows:
			return table{}, fmt.Errorf("it has more than the limit of %d rows", maxTableRows)
		}
		line, _ := in.FieldPos(0)
		tooFew := len(row) <= slices.Max(wanted)
		tooMany := len(row) > len(header) && !blank(row[len(header):])
		if tooFew || tooMany {
			return table{}, fmt.Errorf("line %d has %d values and the header %d: "+
				"want one for each column, in quotes if it has a %q", line, len(row), len(header), in.Comma)
		}
		for i, column := range wanted {
			t.columns[i] = append(t.columns[i], row[column])
		}
		t.lines = append(t.lines, line)
	}
}
