package process

import (
	"reflect"
	"testing"
)

func TestEndedChildrenStayInTheSum(t *testing.T) {
	before := map[int]row{1: {cpu: 1, ended: 2}, 2: {parent: 1, cpu: 10}, 3: {parent: 2, cpu: 100, ended: 200}}
	now := map[int]row{1: {cpu: 5}}
	carryEnded(before, now)
	if want := map[int]row{1: {cpu: 5, ended: 312}}; !reflect.DeepEqual(now, want) {
		t.Errorf("got %v, want %v", now, want)
	}
}
