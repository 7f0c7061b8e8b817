// Package accesslog reads the access logs of nginx, Apache, HAProxy, ingress-nginx, Envoy and AWS's
// load balancers, and logs of JSON lines, a line at a time.
package accesslog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/setpoint/setpoint/internal/textfile"
)

// Format reads the parts of a line, each only when it is asked for.
type Format interface {
	// Time is as it is written, and is empty for a line that is no request.
	Time(line string) string
	// Upstream names the service that a proxy sent it to, if the line says.
	Upstream(line string) string
	Request(line string) Request
}

// Request is what a line says was asked and answered. Status is zero if it does not say.
type Request struct {
	Method, Target string
	Status         int
}

// Text is a file that may be a log.
type Text struct {
	*bufio.Reader
	// Format is nil if it is not one.
	Format Format
}

// longestLine is a stated limit.
const longestLine = 1 << 20

// Open looks at the start of a text, which may be gzipped.
func Open(r io.Reader) (Text, error) {
	const headSize = 256 << 10 // assumed: enough to get past what a service logs as it starts
	plain, err := textfile.Unpack(r)
	if err != nil {
		return Text{}, err
	}
	t := Text{Reader: bufio.NewReaderSize(plain, headSize)}
	head, err := t.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return t, explained(err)
	}
	t.Format = detect(strings.FieldsFunc(string(head), func(r rune) bool { return r == '\n' || r == '\r' }))
	return t, nil
}

// detect takes the format that finds the most requests.
func detect(lines []string) (best Format) {
	most := len(lines) / 20 // assumed: with no more, it is some other file that quotes a few
	for _, f := range append(jsonFormats(lines), text{}) {
		found := 0
		for _, line := range lines {
			if f.Time(line) != "" {
				found++
			}
		}
		if found > most {
			best, most = f, found
		}
	}
	return best
}

// Lines yields them all, blank ones too. Each is part of a larger string, so one that is kept should be cloned.
func (t Text) Lines() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		blocks := bufio.NewScanner(t)
		blocks.Buffer(make([]byte, longestLine), longestLine)
		blocks.Split(wholeLines)
		for blocks.Scan() {
			block := blocks.Text()
			if !strings.Contains(block, "\n") {
				block = strings.ReplaceAll(block, "\r", "\n")
			}
			for line := range strings.Lines(block) {
				if !yield(strings.TrimSpace(line), nil) {
					return
				}
			}
		}
		if err := blocks.Err(); err != nil {
			yield("", explained(err))
		}
	}
}

// wholeLines splits off as many as there are, to make one string of them and not one each.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if end == 0 {
		end = bytes.LastIndexByte(data, '\r') + 1
	}
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func explained(err error) error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return errors.New("it has a line longer than the limit of 1 MiB")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("its gzip stream is cut short: copy it again")
	}
	return err
}
