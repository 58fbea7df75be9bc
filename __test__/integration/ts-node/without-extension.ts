export { green, Palette } from './with-enum'
