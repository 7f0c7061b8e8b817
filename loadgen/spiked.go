package loadgen

import (
	"time"

	"github.com/setpoint/setpoint/internal/units"
)

// Spiked is a shape whose rates are multiplied by those of a spike from 1.
type Spiked struct {
	Shape
	By Ramps
}

// Rate implements Shape.
func (s Spiked) Rate(t time.Duration) units.Rate { return s.Shape.Rate(t) * s.By.Rate(t) }

// Highest implements Shape. It is too high where the two do not peak together.
func (s Spiked) Highest(from, to time.Duration) units.Rate {
	return s.Shape.Highest(from, to) * s.By.Highest(from, to)
}

// Rise implements Shape.
func (s Spiked) Rise() (time.Duration, bool) { return s.By.Rise() }

// PeakEnd implements Shape.
func (s Spiked) PeakEnd() time.Duration { return s.By.PeakEnd() }

// Scaled implements Shape.
func (s Spiked) Scaled(speed, size float64) Shape {
	return Spiked{s.Shape.Scaled(speed, size), s.By.Scaled(speed, 1).(Ramps)}
}

// Shortened implements Shape.
func (s Spiked) Shortened(d time.Duration) Shape {
	return s.Scaled(float64(s.Duration())/float64(d), 1)
}
