package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/setpoint/setpoint/internal/units"
	"github.com/setpoint/setpoint/loadgen/accesslog"
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %s: "+
	"export a shorter time, fewer columns, or counts for each minute", maxBytes)

func (r reader) read(in io.Reader) error {
	opened, err := accesslog.Open(in)
	if err != nil {
		return err
	}
	if isLog(opened) {
		return r.log(opened)
	}
	if f, ok := in.(*os.File); ok {
		if info, err := f.Stat(); err == nil && units.Bytes(info.Size()) > maxBytes {
			return errTooLarge
		}
	}
	text, err := io.ReadAll(io.LimitReader(opened, int64(maxBytes)+1))
	switch {
	case err != nil:
		return err
	case units.Bytes(len(text)) > maxBytes:
		return errTooLarge
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("it is not text: unpack it, or save the spreadsheet as CSV in UTF-8")
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("it is empty: export it again")
	case isJSON(text):
		return r.json(text)
	}
	return r.table(text)
}

func headOf(t accesslog.Text) []byte {
	const size = 64 << 10   // assumed: enough to reach a config's first keys
	head, _ := t.Peek(size) // a shorter text is all head
	return head
}

func isLog(t accesslog.Text) bool { return t.Format != nil && !exportKeys.Match(headOf(t)) }

var (
	jsonStart  = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{])`)
	exportKeys = regexp.MustCompile(`"(resultType|errorType|Datapoints|MetricDataResults)"\s*:`)
	configKeys = regexp.MustCompile(`(?m)(^|[{,])[\s-]*"?(apiVersion|kind|Resources|terraform_version)"?\s*:|` +
		`^\s*(resource|module|variable) +"`)
)

// isJSON also holds with something pasted above it, when its lines could pass for a table's.
func isJSON(text []byte) bool {
	const mostPasted = 500 // assumed: bytes
	return jsonStart.Match(text) || exportKeys.Match(text[:min(len(text), mostPasted)])
}

// Recognize tells an export from an autoscaler's config, by its start and then by
// its name. It is not sure of a pipe, which can be read only once.
func Recognize(path string) (export, sure bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false, err == nil && info.IsDir()
	}
	f, err := os.Open(path)
	if err != nil {
		return false, false
	}
	defer func() { _ = f.Close() }()
	opened, err := accesslog.Open(f)
	if err != nil {
		return true, true // that reader reports the failure
	}
	head := headOf(opened)
	ext := strings.ToLower(filepath.Ext(path))
	switch {
	case isLog(opened) && ext != ".yaml" && ext != ".yml":
		return true, true
	case isJSON(head) && exportKeys.Match(head):
		return true, true
	case ext == ".csv", ext == ".tsv":
		return true, true
	case configKeys.Match(head), ext == ".yaml", ext == ".yml", ext == ".tf":
		return false, true
	}
	return true, !isJSON(head)
}
