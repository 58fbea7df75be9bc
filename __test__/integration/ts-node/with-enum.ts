enum Colour {
  Red,
  Green,
}

export const green = (): Colour => Colour.Green

export class Palette {
  green = green
}
