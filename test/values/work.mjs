import { move } from 'wakepool'

export const echo = (value) => value
export const echoAll = (...args) => args
export const moveBack = (value, list) => move(value, list)

export function raise(value) {
  throw value
}
