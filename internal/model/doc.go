// Package model has the terms that every other package shares: a service's profile, the SLO, an autoscaler's
// settings and the reasons for a verdict. They are plain data. What is unknown is absent, never zero.
package model
