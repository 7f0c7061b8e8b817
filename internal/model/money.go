package model

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/setpoint/setpoint/internal/units"
)

// Money is an amount. Its currency is only a label.
type Money struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency,omitzero"`
}

// For is the cost of some hours at a price, which may be absent.
func (m *Money) For(hours float64) *Money {
	if m == nil {
		return nil
	}
	const digits = 8 // assumed: enough for any price, and few enough to drop floating-point error
	return &Money{Amount: units.Round(m.Amount*hours, digits), Currency: m.Currency}
}

func (m Money) String() string {
	amount := units.Number(m.Amount)
	if m.Amount >= 1 && m.Amount < 100 {
		amount = humanize.FormatFloat("#.##", m.Amount)
	}
	if len([]rune(m.Currency)) == 1 {
		return m.Currency + amount
	}
	return strings.TrimSpace(amount + " " + m.Currency)
}
