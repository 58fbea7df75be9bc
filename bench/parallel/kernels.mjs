// The work itself, which a plain loop, wakepool and the peers all run. Its hot loops are on floats:
// V8 can leave a loop on integers in a slower tier on one side only.

import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'

export const LEAF_POINTS = 5500
export const LEAF_NUMBERS = 8192

/** One step of heat flowing through a grid. Row 0 is the first inside its fixed border. */
export function relax(start, end, width, from, to) {
  for (let row = start + 1; row <= end; row++) {
    for (let i = row * width + 1, last = i + width - 2; i < last; i++) {
      to[i] = (from[i - 1] + from[i + 1] + from[i - width] + from[i + width]) / 4
    }
  }
}

export function relaxOften(steps, rows, width, from, to) {
  for (let step = 0; step < steps; step++) {
    relax(0, rows, width, from, to)
    ;[from, to] = [to, from]
  }
}

/** The upper half of the Mandelbrot set, whose rows cost more and more towards the axis. */
export function escapeTimes(start, end, size, times) {
  for (let row = start; row < end; row++) {
    for (let column = 0; column < size; column++) {
      const [re, im] = [(2.6 * column) / size - 2, 1.2 - (1.2 * row) / size]
      let [x, y, n] = [0, 0, 0]
      for (; n < 200 && x * x + y * y < 4; n++) {
        const next = x * x - y * y + re
        y = 2 * x * y + im
        x = next
      }
      times[row * size + column] = n
    }
  }
}

/** The area under a curve, by halves. */
export function integrate(start, end) {
  if (end - start > LEAF_POINTS) {
    const middle = (start + end) / 2
    return integrate(start, middle) + integrate(middle, end)
  }
  let sum = 0
  for (let i = start; i < end; i++) sum += Math.sin(i * 1e-6) ** 2
  return sum
}

export function orderTotal(line) {
  let total = 0
  for (const { price, quantity } of JSON.parse(line).lines) total += price * quantity
  return total
}

export const compressFile = (path) => new Uint8Array(gzipSync(readFileSync(path)))

export function merge(numbers, spare, start, middle, end) {
  spare.set(numbers.subarray(start, middle), start)
  for (let left = start, right = middle, to = start; left < middle; to++) {
    numbers[to] = right < end && numbers[right] < spare[left] ? numbers[right++] : spare[left++]
  }
}

export function mergeSort(numbers, spare, start, end) {
  if (end - start <= LEAF_NUMBERS) return void numbers.subarray(start, end).sort()
  const middle = (start + end) >>> 1
  mergeSort(numbers, spare, start, middle)
  mergeSort(numbers, spare, middle, end)
  merge(numbers, spare, start, middle, end)
}

export function multiply(start, end, size, a, b, product) {
  for (let row = start; row < end; row++) {
    for (let column = 0; column < size; column++) {
      let sum = 0
      for (let k = 0; k < size; k++) sum += a[row * size + k] * b[k * size + column]
      product[row * size + column] = sum
    }
  }
}

/** Changes some bodies' velocities by the pull of all the others. */
export function attract(start, end, positions, velocities) {
  for (let i = start * 3; i < end * 3; i += 3) {
    let [x, y, z] = [0, 0, 0]
    for (let j = 0; j < positions.length; j += 3) {
      const dx = positions[j] - positions[i]
      const dy = positions[j + 1] - positions[i + 1]
      const dz = positions[j + 2] - positions[i + 2]
      const square = dx * dx + dy * dy + dz * dz + 0.01
      const pull = 1e-6 / (square * Math.sqrt(square))
      x += dx * pull
      y += dy * pull
      z += dz * pull
    }
    velocities[i] += x
    velocities[i + 1] += y
    velocities[i + 2] += z
  }
}

export function countWords(path, counts = new Map()) {
  for (const word of readFileSync(path, 'utf8').match(/[a-z]+/gi) ?? []) {
    counts.set(word, (counts.get(word) ?? 0) + 1)
  }
  return counts
}
