// Package textfile reads text as people save it: UTF-8, or whatever its byte-order mark says.
package textfile

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode gives the text as UTF-8, without the mark.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Open is Decode for a file.
func Open(path string) (io.ReadCloser, error) {
	data, err := os.ReadFile(path)
	return io.NopCloser(Decode(bytes.NewReader(data))), err
}

// Unpack is Decode for a text that may be gzipped.
func Unpack(r io.Reader) (io.Reader, error) {
	const bufferSize = 1 << 20
	buffered := bufio.NewReaderSize(r, bufferSize)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" { // the first read reports any failure
		return Decode(buffered), nil
	}
	unzipped, err := gzip.NewReader(buffered)
	return Decode(unzipped), err
}
