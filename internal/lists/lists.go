// Package lists has what the standard library's slices lacks.
package lists

// Runs cuts a list wherever two neighbours do not go together.
func Runs[T any](items []T, together func(a, b T) bool) (all [][]T) {
	var from int
	for i := range items {
		if i+1 == len(items) || !together(items[i], items[i+1]) {
			all = append(all, items[from:i+1])
			from = i + 1
		}
	}
	return all
}
