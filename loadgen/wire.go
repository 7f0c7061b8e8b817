package loadgen

import (
	"encoding/json"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/store"
)

// counts is a Window without its methods.
type counts Window

// wire is a Window between two generators. It has the whole histogram, so that percentiles are never averaged.
type wire struct {
	counts
	Sketch []byte
}

// GobEncode implements gob.GobEncoder.
func (w Window) GobEncode() ([]byte, error) {
	out := wire{counts: counts(w)}
	if w.latency != nil {
		w.latency.Encode(&out.Sketch, false)
	}
	return json.Marshal(out)
}

// GobDecode implements gob.GobDecoder.
func (w *Window) GobDecode(data []byte) error {
	var in wire
	err := json.Unmarshal(data, &in)
	*w = Window(in.counts)
	if err == nil && in.Sketch != nil {
		w.latency, err = ddsketch.DecodeDDSketch(in.Sketch, store.DefaultProvider, nil)
	}
	return err
}

// Join takes in another generator's window of the same time.
func (w *Window) Join(other *Window) {
	length := max(w.Length, other.Length)
	w.Add(other)
	w.Start, w.Length = other.Start, length
}
