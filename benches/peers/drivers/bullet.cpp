// bullet SUBSTEPS ITERATIONS: a scene in Bullet, with its links in the order that it finds fastest.
#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

#include <string>

#include "driver.hpp"

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const Scene scene;
  const int substeps = std::stoi(arguments[1]);

  btSoftBodyRigidBodyCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher(&configuration);
  btDbvtBroadphase broad_phase;
  btSequentialImpulseConstraintSolver solver;
  btSoftRigidDynamicsWorld world(&dispatcher, &broad_phase, &solver, &configuration);
  btSoftBodyWorldInfo& surroundings = world.getWorldInfo();
  surroundings.m_gravity = btVector3(0, -kGravity, 0);
  surroundings.air_density = 0;
  world.setGravity(surroundings.m_gravity);

  // The process ends with the run, so nothing is freed.
  const auto add_obstacle = [&](btCollisionShape* shape, float y) {
    auto* obstacle = new btRigidBody(0, nullptr, shape);
    obstacle->getWorldTransform().setOrigin(btVector3(0, y, 0));
    obstacle->setFriction(1);  // Bullet multiplies the two frictions.
    world.addRigidBody(obstacle);
  };
  if (scene.ground) add_obstacle(new btBoxShape(btVector3(20, 1, 20)), -1);
  if (scene.sphere > 0) add_obstacle(new btSphereShape(scene.sphere), scene.sphere);

  std::vector<btVector3> positions;
  std::vector<btScalar> masses;
  for (const auto& node : scene.nodes) {
    masses.push_back(positions.size() < scene.pins ? 0 : node.mass);
    positions.emplace_back(node.x, node.y, node.z);
  }
  auto* body = new btSoftBody(&surroundings, static_cast<int>(positions.size()), positions.data(), masses.data());
  for (const auto& link : scene.links) body->appendLink(link[0], link[1]);
  btSoftBodyHelpers::ReoptimizeLinkOrder(body);
  body->getCollisionShape()->setMargin(scene.node_radius);
  body->m_cfg.piterations = std::stoi(arguments[2]);
  body->m_cfg.kDF = kFriction;
  body->setActivationState(DISABLE_DEACTIVATION);
  world.addSoftBody(body);

  scene.run(
      [&] {
        for (int substep = 0; substep < substeps; ++substep) world.stepSimulation(kFrame / substeps, 0);
      },
      [&](size_t node) -> std::array<double, 3> {
        const btVector3& position = body->m_nodes[node].m_x;
        return {position.x(), position.y(), position.z()};
      });
}
