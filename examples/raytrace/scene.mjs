// The worker module: a small ray tracer. It is plain JavaScript, and knows nothing of the pool.

export const WIDTH = 800
export const HEIGHT = 450
/** Each pixel is the mean of this many rays across, and as many down. */
const GRID = 3
const BOUNCES = 4
const NEAREST = 1e-4

const vector = (x, y, z) => ({ x, y, z })
const scale = (a, k) => vector(a.x * k, a.y * k, a.z * k)
const along = (from, way, t) => vector(from.x + way.x * t, from.y + way.y * t, from.z + way.z * t)
const mix = (a, b, share) => along(scale(a, 1 - share), b, share)
const dot = (a, b) => a.x * b.x + a.y * b.y + a.z * b.z
const unit = (a) => scale(a, 1 / Math.sqrt(dot(a, a)))

const EYE = vector(0.01, 2.3, -7.5)
const UP = vector(0, 1, 0)
const SUN = unit(vector(-0.6, 0.75, -0.45))
const [WHITE, HAZE, ZENITH] = [vector(1, 1, 1), vector(0.85, 0.9, 0.98), vector(0.15, 0.35, 0.85)]
const TILES = [vector(0.8, 0.78, 0.72), vector(0.1, 0.12, 0.17)]

const rainbow = (angle) => vector(...[0, 2.1, 4.2].map((k) => (0.5 + Math.cos(angle - k) / 2) ** 2))

const ball = (x, z, radius, colour, mirror) => ({
  centre: vector(x, radius, z),
  radius,
  colour,
  mirror,
})

const BALLS = [
  ball(0, 0, 1.4, vector(0.6, 0.6, 0.6), 0.85),
  ...Array.from({ length: 14 }, (_, i) => {
    const angle = ((i + 0.5) / 14) * 2 * Math.PI
    return ball(3 * Math.sin(angle), 3 * Math.cos(angle), 0.45, rainbow(angle), 0.12)
  }),
]

/** How far a ray goes before it meets a ball, or Infinity. */
function distanceTo({ centre, radius }, from, way) {
  const offset = along(centre, from, -1)
  const middle = dot(offset, way)
  const square = middle * middle - dot(offset, offset) + radius * radius
  if (square < 0) return Infinity
  const distance = middle - Math.sqrt(square)
  return distance > NEAREST ? distance : Infinity
}

/** The colour that is seen from a point, looking one way. */
function trace(from, way, bounces) {
  let distance = way.y < 0 ? -from.y / way.y : Infinity
  let hit
  for (const one of BALLS) {
    const to = distanceTo(one, from, way)
    if (to < distance) [distance, hit] = [to, one]
  }
  if (distance === Infinity) return mix(HAZE, ZENITH, Math.sqrt(way.y))

  const point = along(from, way, distance)
  const normal = hit ? unit(along(point, hit.centre, -1)) : UP
  const paint = hit ? hit.colour : TILES[(Math.floor(point.x) + Math.floor(point.z)) & 1]
  const shaded = BALLS.some((one) => distanceTo(one, point, SUN) < Infinity)
  const sunlight = shaded ? 0 : Math.max(0, dot(normal, SUN))
  const reflected = along(way, normal, -2 * dot(way, normal))
  let colour = scale(paint, 0.2 + 0.9 * sunlight)
  if (bounces > 0) colour = mix(colour, trace(point, reflected, bounces - 1), hit?.mirror ?? 0.15)
  if (hit && !shaded) colour = along(colour, WHITE, Math.max(0, dot(reflected, SUN)) ** 80)
  return mix(HAZE, colour, Math.exp(-((distance / 40) ** 2)))
}

/** One row of the picture, as a byte each of red, green and blue. */
export function renderRow(y) {
  const row = new Uint8ClampedArray(WIDTH * 3)
  for (let x = 0; x < WIDTH; x++) {
    let sum = vector(0, 0, 0)
    for (let ray = 0; ray < GRID * GRID; ray++) {
      const right = (x + (ray % GRID) / GRID - WIDTH / 2) / HEIGHT
      const up = (HEIGHT / 2 - y - Math.floor(ray / GRID) / GRID) / HEIGHT
      const way = unit(vector(right, up - 0.27, 1.25))
      sum = along(sum, trace(EYE, way, BOUNCES), 1 / (GRID * GRID))
    }
    row[x * 3] = 255 * Math.sqrt(sum.x)
    row[x * 3 + 1] = 255 * Math.sqrt(sum.y)
    row[x * 3 + 2] = 255 * Math.sqrt(sum.z)
  }
  return row
}
