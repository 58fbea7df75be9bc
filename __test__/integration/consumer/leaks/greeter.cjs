exports.Greeter = class {
  greet() {
    return 'hello'
  }
}
