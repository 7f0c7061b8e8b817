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

	"github.com/setpoint/setpoint/internal/textfile"
	"github.com/setpoint/setpoint/internal/units"
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %s: "+
	"export a shorter time, fewer columns, or counts for each minute", maxBytes)

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && units.Bytes(info.Size()) > maxBytes {
		return nil, errTooLarge
	}
	return decode(f)
}

func asText(in io.Reader, limit units.Bytes) ([]byte, error) {
	return io.ReadAll(io.LimitReader(textfile.Decode(in), int64(limit)))
}

func decode(in io.Reader) ([]byte, error) {
	text, err := asText(in, maxBytes+1)
	switch {
	case err != nil:
		return nil, err
	case units.Bytes(len(text)) > maxBytes:
		return nil, errTooLarge
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not text: unpack it, or save the spreadsheet as CSV in UTF-8")
	}
	return text, nil
}

var (
	jsonStart  = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{])`)
	exportKeys = regexp.MustCompile(`"(resultType|errorType|Datapoints|MetricDataResults)"\s*:`)
	configKeys = regexp.MustCompile(`(?m)(^|[{,])[\s-]*"?(apiVersion|kind)"?\s*:|^\s*(resource|module|variable) +"`)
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
	const headSize = 64 << 10      // assumed: enough to reach a config's first keys
	head, _ := asText(f, headSize) // whichever reader is chosen reports the failure
	ext := strings.ToLower(filepath.Ext(path))
	switch {
	case isJSON(head) && exportKeys.Match(head):
		return true, true
	case ext == ".csv", ext == ".tsv":
		return true, true
	case configKeys.Match(head), ext == ".yaml", ext == ".yml", ext == ".tf":
		return false, true
	}
	return true, !isJSON(head)
}
