package model

import "fmt"

// Account is what became of the jobs that were enqueued.
type Account struct {
	Enqueued int `json:"enqueued"`
	Lost     int `json:"lost"`
	Repeated int `json:"repeated"`
	// Net is set when only completions were counted, so that a lost job and a repeated one cancel.
	Net bool `json:"net,omitzero"`
}

// Whole reports whether every job was done once.
func (a Account) Whole() bool { return a.Lost+a.Repeated == 0 }

func (a Account) String() string {
	text := fmt.Sprintf("%d lost and %d done twice", a.Lost, a.Repeated)
	if a.Net {
		text += " (net)"
	}
	return text
}
