package schedule

import "time"

// A node's room is the memory that its requests in flight may take, whatever the endpoints
// do. Where sockets are scarcer than memory, a request weighs so much more that they run out together.
const (
	roomBytes       = 384 << 20
	connectionBytes = 48 << 10
	roomPause       = 100 * time.Millisecond // before a lane that found no room looks again
)

// requestWeight returns what a request takes of the room, beside its data.
func (p *Policy) requestWeight() int64 {
	if p.Sockets == 0 {
		return connectionBytes
	}
	return max(connectionBytes, roomBytes/int64(p.Sockets))
}

// hasRoom reports whether the lane may start a request beside those that it has.
// Endpoints that hang cannot take the last of the room, which is kept for those that work.
func (l *lane) hasRoom(taken int, weight, room int64) bool {
	switch {
	case l.health.LatestFailed() && room < roomBytes/2:
		return false
	case taken > 0:
		return int64(taken+1)*weight <= room/16 // so that greedy lanes share what is left evenly
	case l.health.HealthySince == 0:
		return room >= roomBytes/8
	}
	return room >= min(weight, l.policy.requestWeight())
}
