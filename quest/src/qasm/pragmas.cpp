/** @file
 * Braket's pragmas, each of which is applied or refused unless it cannot change a result. Other pragmas are skipped.
 */
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "circuit/builder_checks.hpp"
#include "core/operations/gates.hpp"
#include "qasm/braket_noise.hpp"
#include "qasm/parser.hpp"

namespace quest::circuit {

namespace {

bool isForBraket(std::string_view line) {
    constexpr std::string_view blanks = " \t";
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    return line.substr(0, line.find_first_of(blanks)) == "braket";
}

/// Braket's first operand is a matrix's highest bit, and ours is the lowest.
Matrix withOperandsReversed(const Matrix& matrix) {
    const Mask size = numRowsOf(matrix);
    const auto reversed = [&](Mask index) {
        Mask result = 0;
        for (const int position : BitsOf(index)) result |= (size / 2) >> position;
        return result;
    };
    Matrix result;
    for (Mask row = 0; row < size; row++)
        for (Mask column = 0; column < size; column++)
            result.push_back(matrix[(reversed(row) * size) + reversed(column)]);
    return result;
}

/// Takes an observable's eigenvector of +1 to |0>, and that of -1 to |1>. It is empty for an unknown name.
Matrix rotationFor(std::string_view observable) {
    constexpr Real pi = std::numbers::pi_v<Real>;
    if (observable == "x") return matrixOf(gates::hadamard(0), 1);
    if (observable == "y") return matrixOf(gates::pauliRotation({1, 0}, pi / 2), 1);
    if (observable == "h") return matrixOf(gates::pauliRotation({1, 1}, -pi / 4), 1);
    return observable == "z" ? identityMatrix(2) : Matrix();
}

}  // namespace

void Parser::parsePragma() {
    Lexer ahead = lexer_;
    const std::string_view line = ahead.takeLine();
    if (!isForBraket(line)) {
        lexer_ = ahead;
        advance();
        return;
    }
    const Location location = advance().location;
    const Location endOfLine = endOfPreviousToken_ + static_cast<Location>(line.size());
    expect("braket");
    if (accept("unitary")) return parseUnitaryPragma(location);
    if (accept("noise")) {
        parseNoisePragma(location);
    } else if (accept("result")) {
        if (scopes_.size() > 1) fail(location, "a result pragma can appear only outside every block");
        parseResultPragma(endOfLine);
    } else if (!accept("verbatim")) {
        fail(location, fmt::format("'#pragma braket {}' is unknown, and might change the result; Braket's pragmas "
                                   "that can run are noise, result, unitary and verbatim",
                                   token_.text));
    }
    if (token_.location < endOfLine && !token_.is(";")) failExpecting("the end of the pragma's line");
}

/// Reads [[a, b], [c, d]].
Matrix Parser::parseMatrix(int maxQubits) {
    const Location location = token_.location;
    Matrix matrix;
    std::vector<std::size_t> rowSizes;
    expect("[");
    do {
        expect("[");
        rowSizes.push_back(0);
        do {
            const Expression element = parseValueWith(Arithmetic::real);
            const Value value = takeConstant(element, "an element of a matrix");
            program_.sources.at(element.location, [&] { matrix.emplace_back(toComplex(value)); });
            rowSizes.back()++;
        } while (continuesList("]"));
        expect("]");
    } while (continuesList("]"));
    expect("]");
    const std::size_t size = rowSizes.size();
    if (size < 2 || size > bit(maxQubits) || countBits(size) != 1 ||
        std::ranges::count(rowSizes, size) != std::ssize(rowSizes))
        fail(location, fmt::format("expected a square matrix on 1 to {} qubits", maxQubits));
    program_.sources.at(location, [&] { checkFinite(matrix); });
    return matrix;
}

Matrix Parser::parseMatrixArgument(int maxQubits) {
    expect("(");
    Matrix matrix = parseMatrix(maxQubits);
    expect(")");
    return matrix;
}

void Parser::parseUnitaryPragma(Location location) {
    Matrix matrix = withOperandsReversed(parseMatrixArgument(maxMatrixQubits));
    const Index size = numRowsOf(matrix);
    program_.sources.at(location, [&] { checkUnitaries(matrix, size); });
    Gate gate{.name = "unitary", .numQubits = lowestBit(size)};
    if (gate.numQubits <= maxOperationTargets)
        gate.matrix = std::move(matrix);
    else
        gate.native = std::make_shared<const NativeGate>(
            NativeGate{.kind = NativeGate::Kind::matrix, .numTargets = gate.numQubits, .elements = std::move(matrix)});
    GateSite site{builder_.addGate(std::move(gate))};
    bool isConstant = true;
    do {
        isConstant &= parseQubitOperand().isConstant;
        site.numOperands++;
    } while (accept(","));
    emitGate(std::move(site), location, isConstant);
}

/// A noisy circuit repeats a few channels many times, so equal ones are shared.
std::shared_ptr<const Channel> Parser::parseNamedChannel(const Token& name) {
    const auto noise = std::ranges::find(braketNoises(), name.text, &BraketNoise::name);
    if (noise == braketNoises().end()) {
        std::string known;
        for (const BraketNoise& each : braketNoises()) known += fmt::format("{}, ", each.name);
        fail(name.location, fmt::format("'{}' is not one of Braket's channels: {}and kraus", name.text, known));
    }
    std::vector<double> probabilities;
    do {
        const Expression expression = parseValueWith(Arithmetic::real);
        const Value value = takeConstant(expression, "a probability");
        program_.sources.at(expression.location, [&] { probabilities.push_back(toReal(value)); });
        if (const double given = probabilities.back(); std::isnan(given) || given < 0 || given > 1)
            fail(expression.location, fmt::format("a probability must be from 0 to 1, but this is {}", given));
    } while (continuesList(")"));
    if (std::ssize(probabilities) != noise->numProbabilities)
        fail(name.location, fmt::format("'{}' takes {} number{}, not {}", name.text, noise->numProbabilities,
                                        noise->numProbabilities == 1 ? "" : "s", probabilities.size()));
    std::shared_ptr<const Channel>& channel = namedChannels_[{noise->name, probabilities}];
    if (!channel)
        program_.sources.at(name.location,
                            [&] { channel = std::make_shared<const Channel>(noise->make(probabilities)); });
    return channel;
}

std::shared_ptr<const Channel> Parser::parseKrausChannel(Location location) {
    std::vector<Matrix> operators;
    do {
        const Location start = token_.location;
        operators.push_back(withOperandsReversed(parseMatrix(maxKrausWidth)));
        if (operators.back().size() != operators[0].size()) fail(start, "the Kraus operators must be of one size");
    } while (continuesList(")"));
    std::shared_ptr<const Channel> channel;
    program_.sources.at(location, [&] { channel = std::make_shared<const Channel>(Channel::ofKraus(operators)); });
    return channel;
}

void Parser::parseNoisePragma(Location location) {
    if (currentGate_) fail(location, "a gate is unitary, so its body cannot have noise");
    noteQuantumUse(location);
    const Token name = expectIdentifier("a channel");
    expect("(");
    const auto channel = name.is("kraus") ? parseKrausChannel(name.location) : parseNamedChannel(name);
    expect(")");
    const std::vector<int> qubits = parsePragmaQubits(true);
    if (std::ssize(qubits) != channel->width)
        fail(name.location,
             fmt::format("this channel needs a list of {} qubit{}", channel->width, channel->width == 1 ? "" : "s"));
    builder_.emitChannel(channel, qubits, location);
}

/// Reads the qubits of a noise or result pragma. The word `all` gives an empty list.
std::vector<int> Parser::parsePragmaQubits(bool isList) {
    std::vector<int> qubits;
    if (accept("all")) return qubits;
    do {
        const Expression operand = parseQubitOperand();
        const Value value = takeConstant(operand, "a pragma's qubit");
        program_.sources.at(operand.location, [&] {
            for (const std::vector<int>& one : broadcast({&value, 1}, program_.globals)) qubits.push_back(one[0]);
            if (qubits.empty()) throw InputError("this register is empty");
            checkDistinct(qubits);
        });
    } while (isList && accept(","));
    return qubits;
}

/// One factor of a tensor product, such as `x(q[0])`, `y all` or `hermitian([[0, 1], [1, 0]]) q[0]`.
void Parser::parseResultObservable() {
    const Token name = expectIdentifier("an observable");
    MeasurementBasis basis{.qubits = {}, .rotation = rotationFor(name.text), .location = name.location};
    if (name.is("hermitian")) {
        const Matrix matrix = parseMatrixArgument(maxOperationTargets);
        if (!(distance(matrix, adjoint(matrix)) < typedMatrixTolerance))
            fail(name.location, "this matrix is not Hermitian");
        basis.rotation = withOperandsReversed(diagonaliserOf(matrix));
        basis.qubits = parsePragmaQubits(true);
        const int width = lowestBit(numRowsOf(matrix));
        if (width > 1 && std::ssize(basis.qubits) != width)
            fail(name.location, fmt::format("this matrix needs a list of {} qubits", width));
    } else if (basis.rotation.empty() && !name.is("i")) {
        fail(name.location,
             fmt::format("'{}' is not one of Braket's observables: x, y, z, h, i and hermitian", name.text));
    } else if (!accept("all")) {
        expect("(");
        basis.qubits = parsePragmaQubits(false);
        expect(")");
    }
    if (!name.is("i")) requestedBases_.push_back(std::move(basis));
}

void Parser::parseResultPragma(Location endOfLine) {
    const auto isOnLine = [&] { return token_.location < endOfLine && !token_.is(";"); };
    const Token type = expectIdentifier("a type of result");
    if (type.is("sample") || type.is("expectation") || type.is("variance")) {
        if (token_.kind != Token::Kind::identifier) {
            // A coefficient does not change the basis.
            takeConstant(parseUnary(), "a coefficient");
            expect("*");
        }
        do parseResultObservable();
        while (isOnLine() && accept("@"));
    } else if (type.is("probability")) {
        requestedBases_.push_back(
            {isOnLine() ? parsePragmaQubits(true) : std::vector<int>(), identityMatrix(2), type.location});
    } else if (type.is("state_vector") || type.is("density_matrix") || type.is("amplitude")) {
        // These result types ask for the state before any measurement, so they set no basis.
        while (isOnLine()) advance();
    } else {
        fail(type.location,
             fmt::format("Braket's result type '{}' is not supported; {}", type.text,
                         type.is("adjoint_gradient") ? "remove the pragma, and use --observable with --gradient"
                                                     : "use sample, expectation, variance or probability"));
    }
}

/// Gives each qubit one basis, once all the qubits are declared.
void Parser::settleBases() {
    std::vector<MeasurementBasis> bases;
    std::vector<int> basisOfQubit(program_.numQubits, -1);
    const auto add = [&](const MeasurementBasis& request, const std::vector<int>& qubits) {
        for (const int qubit : qubits) {
            if (basisOfQubit[qubit] < 0) continue;
            const MeasurementBasis& earlier = bases[basisOfQubit[qubit]];
            if (earlier.qubits == qubits && distance(earlier.rotation, request.rotation) < typedMatrixTolerance) return;
            fail(request.location,
                 fmt::format("an earlier result pragma measures qubit {} in another basis, and a shot "
                             "can use only one; keep one pragma, or use --observable",
                             qubit));
        }
        for (const int qubit : qubits) basisOfQubit[qubit] = static_cast<int>(bases.size());
        bases.push_back({qubits, request.rotation, request.location});
    };
    for (MeasurementBasis& request : requestedBases_) {
        if (request.qubits.empty()) {
            request.qubits.resize(program_.numQubits);
            std::iota(request.qubits.begin(), request.qubits.end(), 0);
        }
        if (numRowsOf(request.rotation) > 2)
            add(request, request.qubits);
        else
            for (const int qubit : request.qubits) add(request, {qubit});
    }
    std::erase_if(bases, [](const MeasurementBasis& basis) {
        return basis.rotation == identityMatrix(numRowsOf(basis.rotation));
    });
    builder_.setBases(std::move(bases));
}

}  // namespace quest::circuit
